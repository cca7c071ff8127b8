// A model's files past the limits, and its JSON files with any value in any place.
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { buildTokenizer, readModel } from '../../dist/pretrained/index.js';
import { parseJson } from '../../dist/pretrained/json.js';
import { AcclimateError } from '../../dist/errors.js';
import { tinyModel } from '../support/models.js';
import { change, changedModel, failure, readJson } from './support.js';

const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const open = async (folder) => buildTokenizer((await readModel(folder)).tokenizer);

function withHeader(json, stated = json.length) {
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(stated));
  return Buffer.concat([length, Buffer.from(json)]);
}

beforeAll(() => void tinyModel('bert-tagger'), 300_000);

test.each(['config.json', 'tokenizer.json'])('a %s of 3 GB is refused unread', async (name) => {
  const folder = changedModel('bert-tagger');
  truncateSync(join(folder, name), 3e9);
  await expect(open(folder)).rejects.toMatchObject({
    ...failure('LIMIT_EXCEEDED', /128 MiB/),
    file: join(folder, name),
  });
});

test.each([
  ['config.json', nested(1e6)],
  ['tokenizer_config.json', `{"a":${nested(64)}}`],
  ['acclimate.json', `{"formatVersion":1,"settings":{"a":${nested(1e5)}}}`],
  ['model.safetensors', withHeader(nested(1e6))],
])('deep nesting in %s is refused', async (name, content) => {
  await expect(open(changedModel('bert-tagger', { [name]: content }))).rejects.toMatchObject(
    failure('LIMIT_EXCEEDED', /64 levels/),
  );
});

test('the depth of JSON is that of its values, whatever its strings hold', () => {
  const text = fc.string({ unit: fc.constantFrom(...'[]{}"\\é'), maxLength: 90, size: 'max' });
  const property = fc.property(text, fc.integer({ min: 60, max: 68 }), (key, depth) => {
    let value = key;
    for (let level = 0; level < depth; level++) value = level % 2 ? [key, value] : { [key]: value };
    const parse = () => parseJson('file', Buffer.from(JSON.stringify(value)));
    if (depth > 64) expect(parse).toThrow(/64 levels/);
    else expect(parse()).toEqual(value);
  });
  fc.assert(property, { seed: 1 });
});

test.each([2 ** 22 + 1, 2n ** 64n - 1n])(
  'a safetensors header of %s bytes is refused unread',
  async (stated) => {
    const folder = changedModel('bert-tagger', { 'model.safetensors': withHeader('{}', stated) });
    truncateSync(join(folder, 'model.safetensors'), 2 ** 23);
    await expect(open(folder)).rejects.toMatchObject(failure('MODEL_CORRUPT', /not a safetensors file/));
  },
);

test('a pickled tensor of many axes, which many names could share, is refused', async () => {
  const storage = '(U\x07storagectorch\nFloatStorage\nU\x010U\x03cpuK\x01tQ';
  const axes = `(${'K\x01'.repeat(9)}t`;
  const pickle = `\x80\x02ctorch._utils\n_rebuild_tensor_v2\n(${storage}K\0${axes}${axes}tR.`;
  const folder = changedModel('roberta-tagger-legacy-bin', {
    'pytorch_model.bin': Buffer.from(pickle, 'latin1'),
  });
  await expect(open(folder)).rejects.toMatchObject(failure('MODEL_CORRUPT', /tensor is described wrongly/));
});

test('an archive that claims too many members is refused', async () => {
  const end = Buffer.alloc(22);
  end.write('PK\x05\x06', 'latin1');
  for (const at of [8, 10]) end.writeUInt16LE(20_001, at);
  await expect(open(changedModel('roberta-tagger-bin', { 'pytorch_model.bin': end }))).rejects.toMatchObject(
    failure('LIMIT_EXCEEDED', /20000 members/),
  );
});

describe('any value in any place gives a model or a clear error', () => {
  /** The keys that lead to each value. Of a vocabulary, only the first few. */
  const pathsIn = (value) =>
    Object.entries(typeof value === 'object' ? (value ?? {}) : {})
      .slice(0, Object.keys(value ?? {}).length > 50 ? 3 : undefined)
      .flatMap(([key, inner]) => [[key], ...pathsIn(inner).map((path) => [key, ...path])]);
  const values = fc.oneof(
    fc.constantFrom(
      undefined,
      null,
      0,
      -1,
      2 ** 31 - 1,
      2 ** 53,
      0.5,
      '',
      '__proto__',
      'constructor',
      '(',
      [],
      {},
    ),
    fc.jsonValue({ maxDepth: 2 }),
  );

  test.each([
    ['roberta-tagger', 'config.json'],
    ['distilbert-classifier', 'config.json'],
    ['modernbert-classifier', 'config.json'],
    ['deberta-v2-tagger', 'config.json'],
    ['deberta-v3-tagger', 'tokenizer.json'],
    ['roberta-tagger', 'tokenizer.json'],
    ['bert-tagger', 'tokenizer.json'],
    ['xlm-roberta-tagger', 'tokenizer.json'],
    ['bert-tagger', 'tokenizer_config.json'],
    ['roberta-classifier-vocab-only', 'added_tokens.json'],
    ['roberta-tagger-sharded', 'model.safetensors.index.json'],
    ['bert-classifier-lora-patterns', 'adapter_config.json'],
    ['bert-tagger', 'acclimate.json'],
  ])('%s, %s', async (model, name) => {
    const manifest = readFileSync(new URL('../fixtures/v1/tagger/acclimate.json', import.meta.url));
    const folder = changedModel(model, name === 'acclimate.json' ? { [name]: manifest } : {});
    const original = readJson(folder, name);
    // The base's name would be looked up on the hub.
    const paths = pathsIn(original).filter(([key]) => key !== 'base_model_name_or_path');
    const property = fc.asyncProperty(fc.constantFrom(...paths), values, async (path, value) => {
      const changed = JSON.parse(JSON.stringify(original));
      path.slice(0, -1).reduce((inner, key) => inner[key], changed)[path.at(-1)] = value;
      await open(change(folder, { [name]: JSON.stringify(changed) })).catch((error) => {
        if (!(error instanceof AcclimateError)) throw error;
        expect(error.code).toMatch(/^MODEL_/);
      });
    });
    await fc.assert(property, { seed: 1, numRuns: 120 });
  });
});
