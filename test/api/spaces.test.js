// A ModernBERT tagger that was trained on lists of words has seen no space, and its files do not say so.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readModel } from '../../dist/pretrained/index.js';
import { withoutSpaces } from '../../dist/pretrained/tokenizer/files.js';
import { TokenizerInput } from '../../dist/pretrained/tokenizer/input.js';
import { wordsOf } from '../../dist/pretrained/tokenizer/words.js';
import { Random } from '../../dist/random.js';
import { asForeign } from '../pretrained/editing.js';
import { change } from '../pretrained/support.js';
import { exported } from '../serving/support.js';
import { tinyModel } from '../support/models.js';
import { LEARNING, sentence } from '../support/toy.js';
import { changedModel, f1Of, load, newFolder, readJson, train } from './support.js';

const NAME = 'tokenizer.json';

/** Sentences of the vocabulary's words, in which those with a capital are names. */
function named(files, count, seed) {
  const [words, random] = [wordsOf(new TokenizerInput(files)), new Random(seed)];
  const part = (word = words[random.below(words.length)]) => (/^[A-Z]/.test(word) ? [word, 'PER'] : word);
  return Array.from({ length: count }, () => sentence([part(), part(), part(), ',', part(), part(), part()]));
}

test.each([
  ['with', (files) => files, 'ByteLevel'],
  ['without', withoutSpaces, 'Sequence'],
])('one that was trained %s spaces reads text so, and is saved and exported so', async (_, read, stage) => {
  const { tokenizer } = await readModel(tinyModel('modernbert-tagger'));
  const bare = changedModel('modernbert-encoder', { [NAME]: read(tokenizer).contents[NAME] });
  const [output, saved] = [newFolder(), newFolder()];
  await train({ model: bare, data: named(tokenizer, 192, 0), output, ...LEARNING });
  change(asForeign(output), { [NAME]: readFileSync(join(tinyModel('modernbert-encoder'), NAME)) });

  const model = await load(output);
  await model.save(saved);
  expect(readJson(saved, NAME).pre_tokenizer.type).toBe(stage);
  for (const own of [model, await load(saved), await load(await exported(model))])
    expect(await f1Of(own, named(tokenizer, 24, 1))).toBeGreaterThan(0.9);
});
