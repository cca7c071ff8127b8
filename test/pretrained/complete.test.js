// A model that has lost a part is refused, or else gives what the whole one does.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildTokenizer, readModel } from '../../dist/pretrained/index.js';
import { load, newFolder } from '../api/support.js';
import { exported } from '../serving/support.js';
import { tinyModel } from '../support/models.js';
import { editTensors } from './editing.js';
import { change, changedModel, failure, readJson } from './support.js';

const released = (name) => fileURLToPath(new URL(`../fixtures/v1/${name}`, import.meta.url));
const VOCAB_ONLY = 'bert-classifier-vocab-only';
const linesOf = (name, file) =>
  readFileSync(join(tinyModel(name), file), 'utf8')
    .trimEnd()
    .split('\n');
const tokenizerOf = async (folder) => buildTokenizer((await readModel(folder)).tokenizer);

function without(source, name) {
  const folder = newFolder();
  cpSync(source, folder, { recursive: true });
  return change(folder, Object.fromEntries([name].flat().map((each) => [each, null])));
}

async function saved(source) {
  const folder = newFolder();
  await (await load(source)).save(folder);
  return folder;
}

describe('a model of ours', () => {
  test.each(['bert-tagger', 'roberta-classifier-vocab-only'])(
    'from %s needs each of its files',
    async (name) => {
      const folder = await saved(tinyModel(name));
      expect(readdirSync(folder).length).toBeGreaterThan(5);
      for (const file of readdirSync(folder))
        await expect(readModel(without(folder, file))).rejects.toMatchObject(
          failure('MODEL_NOT_FOUND', file),
        );
    },
  );

  test("is missed when only transformers' files were copied", async () => {
    const folder = without(await saved(tinyModel('bert-tagger')), ['acclimate.json', 'crf.safetensors']);
    await expect(readModel(folder)).rejects.toMatchObject(failure('MODEL_NOT_FOUND', /lost the acclimate/));
  });

  test.each([
    ['tagger', 'crf.safetensors'],
    ['tagger', 'acclimate.json'],
    ['ensemble', 'members/1/crf.safetensors'],
    ['classifier', 'added_tokens.json'],
  ])('from the first release, a %s, needs its %s', async (name, file) => {
    await expect(readModel(without(released(name), file))).rejects.toThrow(file.split('/').at(-1));
  });

  test('as an export needs its tokenizer_config.json', async () => {
    const folder = without(await exported(tinyModel('bert-tagger')), 'tokenizer_config.json');
    await expect(load(folder)).rejects.toMatchObject(failure('MODEL_NOT_FOUND', /tokenizer_config/));
  });
});

describe('with no tokenizer_config.json', () => {
  const NONE = { 'tokenizer_config.json': null };

  test.each(['bert-tagger', 'distilbert-tagger', 'roberta-tagger', 'xlm-roberta-tagger', VOCAB_ONLY])(
    '%s reads text as it did with it',
    async (name) => {
      expect(await tokenizerOf(changedModel(name, NONE))).toEqual(await tokenizerOf(tinyModel(name)));
    },
  );

  test("tokenizer.json keeps RoBERTa's prefix space", async () => {
    const { pre_tokenizer: stage } = readJson(tinyModel('roberta-tagger'), 'tokenizer.json');
    const changes = { ...NONE, 'tokenizer.json': { pre_tokenizer: { ...stage, add_prefix_space: true } } };
    const { json } = await tokenizerOf(changedModel('roberta-tagger', changes));
    expect(JSON.parse(json).pre_tokenizer.add_prefix_space).toBe(true);
  });

  test.each([
    ['rain', { lowercase: true, strip_accents: null, handle_chinese_chars: true }],
    ['Дождь', { lowercase: false, strip_accents: null }],
    ['été', { lowercase: true, strip_accents: false }],
    ['서울', { strip_accents: false }],
    ['東京', { handle_chinese_chars: false }],
  ])('a vocabulary of words like %s', async (word, normalizer) => {
    const pieces = linesOf(VOCAB_ONLY, 'vocab.txt').map((piece, id) =>
      id < 5 ? piece : word + word.at(-1).repeat(id),
    );
    const { json } = await tokenizerOf(changedModel(VOCAB_ONLY, { ...NONE, 'vocab.txt': pieces.join('\n') }));
    expect(JSON.parse(json).normalizer).toMatchObject(normalizer);
  });

  test('what was found is saved, for transformers too', async () => {
    const folder = await saved(changedModel(VOCAB_ONLY, NONE));
    expect(readJson(folder, 'tokenizer_config.json')).toEqual({ do_lower_case: false });
  });
});

describe('a vocabulary', () => {
  test.each([
    [VOCAB_ONLY, 'vocab.txt', 0.5],
    [VOCAB_ONLY, 'vocab.txt', 0.8],
    ['roberta-classifier-vocab-only', 'merges.txt', 0.9],
  ])('of %s with %s cut to %d is refused', async (name, file, share) => {
    const lines = linesOf(name, file);
    const folder = changedModel(name, { [file]: `${lines.slice(0, share * lines.length).join('\n')}\n` });
    await expect(load(folder)).rejects.toMatchObject(failure('MODEL_CORRUPT', `${file}: .*cut off`));
  });

  test.each([
    ['a few rows like the others', 220, 1],
    ['rows like the others, to a round size', 256, 1],
    ['many zeros', 1001, 0],
    ['many rows that were never learned', 1001, 0.3],
  ])('loads with a table that is padded with %s', async (_, rows, scale) => {
    const folder = editTensors(
      changedModel(VOCAB_ONLY, { 'config.json': { vocab_size: rows } }),
      (tensors) => {
        const { values } = tensors['bert.embeddings.word_embeddings.weight'];
        expect(values.length).toBeLessThan(rows * 32);
        const padded = Array.from(
          { length: rows * 32 },
          (_, at) => values[at] ?? scale * values[at % values.length],
        );
        tensors['bert.embeddings.word_embeddings.weight'] = { shape: [rows, 32], values: padded };
      },
    );
    const texts = ['no <e> rain </e>'];
    expect(await (await load(folder)).predict(texts)).toEqual(
      await (await load(tinyModel(VOCAB_ONLY))).predict(texts),
    );
  });
});

describe('weights that the config has no place for', () => {
  const withTensor = (name) =>
    editTensors(changedModel('bert-tagger'), (tensors) => (tensors[name] = { shape: [1], values: [1] }));

  test.each([
    ['bert-tagger', { num_hidden_layers: 2 }],
    ['distilbert-classifier', { n_layers: 1 }],
    ['roberta-tagger-lora-bin', { num_hidden_layers: 2 }],
    ['roberta-encoder', { num_hidden_layers: 2 }],
  ])('%s with %j', async (name, config) => {
    const base = changedModel(/lora/.test(name) ? 'roberta-encoder' : name, { 'config.json': config });
    const folder = /lora/.test(name)
      ? changedModel(name, { 'adapter_config.json': { base_model_name_or_path: base } })
      : base;
    const opening = readModel(folder, { newHead: { task: 'tagging', labels: ['O', 'B-X'] } });
    await expect(opening).rejects.toMatchObject(
      failure('MODEL_CORRUPT', /config.json: .*no place.*layer\.[12]/),
    );
  });

  test.each(['lstm.weight_ih_l0', 'crf.trans_matrix', 'bert.embeddings.entity_embeddings.weight'])(
    '%s is refused',
    async (name) => {
      await expect(readModel(withTensor(name))).rejects.toMatchObject(failure('MODEL_UNSUPPORTED', name));
    },
  );

  test.each(['bert.pooler.dense.bias', 'cls.predictions.bias', 'loss_fct.weight'])(
    '%s does no harm',
    async (name) => {
      expect((await readModel(withTensor(name))).task).toBe('tagging');
    },
  );
});
