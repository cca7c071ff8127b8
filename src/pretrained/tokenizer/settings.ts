// With no tokenizer_config.json, transformers takes its defaults, and so lower-cases the text of a cased model.
import { z } from 'zod';
import { formatJson } from '../json.js';
import { type TokenizerFiles, TokenizerInput } from './input.js';
import { wordsOf } from './words.js';

const flag = z.boolean().nullish().catch(undefined);
const stageSchema = z.object({
  lowercase: flag,
  strip_accents: flag,
  handle_chinese_chars: flag,
  add_prefix_space: flag,
});

/** A step that spoils over one in a hundred of the vocabulary's words did not run when it was made. */
const spoils = (words: string[], isSpoiled: (word: string) => boolean) =>
  words.filter(isSpoiled).length > words.length / 100;

/** Those that differ from transformers' defaults. A tokenizer.json states its own. */
function settingsOf(input: TokenizerInput): object {
  const { normalizer, pre_tokenizer } = input.serialized ?? {};
  const stated = stageSchema.parse({ ...normalizer, ...pre_tokenizer });
  if (input.files.defaultClass.startsWith('Roberta'))
    return stated.add_prefix_space ? { add_prefix_space: true } : {};
  const words = stated.lowercase == null ? wordsOf(input) : [];
  const alphabetic = words.filter((word) => /\p{LC}/u.test(word));
  const lowers = stated.lowercase ?? !spoils(alphabetic, (word) => /\p{Lu}/u.test(word));
  const strips =
    stated.strip_accents ??
    (lowers && !spoils(words, (word) => word.normalize('NFD').replace(/\p{Mn}/gu, '') !== word));
  const splits = stated.handle_chinese_chars ?? !spoils(words, (word) => /\p{sc=Han}{2}/u.test(word));
  return {
    ...(!lowers && { do_lower_case: false }),
    ...(strips !== lowers && { strip_accents: strips }),
    ...(!splits && { tokenize_chinese_chars: false }),
  };
}

/** Supplies the file where the vocabulary contradicts the defaults, so that it is saved with the model too. */
export function withSettings(files: TokenizerFiles): TokenizerFiles {
  const { contents, defaultClass } = files;
  if (contents['tokenizer_config.json'] || !/^(Bert|DistilBert|Electra|Roberta)Tokenizer/.test(defaultClass))
    return files;
  const settings = settingsOf(new TokenizerInput(files));
  if (Object.keys(settings).length === 0) return files;
  return { ...files, contents: { ...contents, 'tokenizer_config.json': Buffer.from(formatJson(settings)) } };
}
