import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tinyModel } from '../support/models.js';

const folders = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), 'acclimate-checkpoint-')));
  return folders.at(-1);
}

/** A tiny model with each kind of tokenizer. The last has only an spm.model. */
export const TOKENIZERS = [
  ...['roberta', 'xlm-roberta', 'bert', 'distilbert', 'modernbert', 'deberta-v3'].map(
    (name) => `${name}-tagger`,
  ),
  'deberta-v3-tagger-lora',
];

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** A copy of a tiny model. A change is keys to merge into a JSON file, a file's new content, or null to delete it. */
export function changedModel(name, changes = {}) {
  const folder = join(scratch(), name);
  cpSync(tinyModel(name), folder, { recursive: true });
  if (/lora/.test(name)) {
    const base = readJson(folder, 'adapter_config.json').base_model_name_or_path;
    change(folder, { 'adapter_config.json': { base_model_name_or_path: join(tinyModel(name), base) } });
  }
  return change(folder, changes);
}

export function change(folder, changes) {
  for (const [name, value] of Object.entries(changes)) {
    const file = join(folder, name);
    if (value === null) rmSync(file);
    else if (typeof value === 'string' || Buffer.isBuffer(value)) writeFileSync(file, value);
    else writeFileSync(file, JSON.stringify({ ...readJson(file), ...value }));
  }
  return folder;
}

/** The bytes of a tiny model's safetensors file, after `edit` has changed its header in place. */
export function editedHeader(name, file, edit) {
  const bytes = readFileSync(join(tinyModel(name), file));
  const dataStart = 8 + Number(bytes.readBigUInt64LE());
  const header = JSON.parse(bytes.toString('utf8', 8, dataStart));
  edit(header);
  const json = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(json.length));
  return Buffer.concat([length, json, bytes.subarray(dataStart)]);
}

function halfToFloat(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  return (
    (bits >> 15 ? -1 : 1) * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15))
  );
}

const DECODERS = {
  f64: (bytes, offset, index) => bytes.readDoubleLE(offset + 8 * index),
  f32: (bytes, offset, index) => bytes.readFloatLE(offset + 4 * index),
  f16: (bytes, offset, index) => halfToFloat(bytes.readUInt16LE(offset + 2 * index)),
  bf16: (bytes, offset, index) =>
    new Float32Array(Uint32Array.of(bytes.readUInt16LE(offset + 2 * index) << 16).buffer)[0],
};

export function readLocation({ file, offset, dtype, shape, strides }) {
  const bytes = readFileSync(file);
  const indices = shape.reduce(
    (starts, length, axis) =>
      starts.flatMap((start) => Array.from({ length }, (_, at) => start + at * strides[axis])),
    [0],
  );
  return Float32Array.from(indices, (index) => DECODERS[dtype](bytes, offset, index));
}

/** Does in JavaScript what the engine does with a WeightSource. */
export function readWeight({ tensor, lora }) {
  const values = readLocation(tensor);
  if (!lora) return values;
  const [up, down] = [readLocation(lora.up), readLocation(lora.down)];
  const [rank, columns] = lora.down.shape;
  return values.map((value, index) => {
    const [row, column] = [Math.floor(index / columns), index % columns];
    let sum = 0;
    for (let inner = 0; inner < rank; inner++) sum += up[row * rank + inner] * down[inner * columns + column];
    return value + lora.scale * sum;
  });
}

export { largestGap } from '../support/numbers.js';

export const failure = (code, message) => ({
  name: 'AcclimateError',
  code,
  message: expect.stringMatching(message),
});
