import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { readPickle } from '../../dist/pretrained/weights/pickle.js';
import { readPytorch } from '../../dist/pretrained/weights/pytorch.js';
import { readSafetensors } from '../../dist/pretrained/weights/safetensors.js';
import { StateDictRules } from '../../dist/pretrained/weights/state-dict.js';
import { AcclimateError } from '../../dist/errors.js';
import { tinyModel } from '../support/models.js';
import { failure, scratch } from './support.js';

const BYTES = { f64: 8, f32: 4, f16: 2, bf16: 2 };
const RUNS = { seed: 1, numRuns: 150 };
/** Lists of tensors lie this near the start or, in a zip, the end. */
const STRUCTURE_BYTES = 7000;

function written(bytes) {
  const file = join(scratch(), 'weights');
  writeFileSync(file, bytes);
  return file;
}

describe.each([
  ['roberta-tagger', 'model.safetensors', readSafetensors],
  ['roberta-tagger-bin', 'pytorch_model.bin', readPytorch],
  ['roberta-tagger-legacy-bin', 'pytorch_model.bin', readPytorch],
])('%s', (name, weights, read) => {
  let original, file;
  beforeAll(() => {
    original = readFileSync(join(tinyModel(name), weights));
    file = written('');
  }, 300_000);

  test('is corrupt wherever it is cut', async () => {
    const lengths = fc.oneof(fc.nat(STRUCTURE_BYTES), fc.nat(original.length - 1));
    const property = fc.asyncProperty(lengths, async (length) => {
      writeFileSync(file, original.subarray(0, length));
      await expect(read(file)).rejects.toMatchObject({ code: 'MODEL_CORRUPT', file });
    });
    await fc.assert(property, RUNS);
  });

  test('with changed bytes, gives a clear error or tensors that lie within the file', async () => {
    const edit = fc.tuple(fc.integer({ min: -STRUCTURE_BYTES / 2, max: STRUCTURE_BYTES }), fc.nat(255));
    const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
      const bytes = Buffer.from(original);
      for (const [position, value] of edits) bytes[(position + bytes.length) % bytes.length] = value;
      writeFileSync(file, bytes);
      const tensors = await read(file).catch((error) => expect(error).toBeInstanceOf(AcclimateError));
      const outside = [...(tensors?.byName.values() ?? [])].filter(({ offset, dtype, shape, strides }) => {
        const last = shape.reduce((sum, length, axis) => sum + (length - 1) * strides[axis], 0);
        return !shape.includes(0) && offset + (last + 1) * BYTES[dtype] > bytes.length;
      });
      expect(outside).toEqual([]);
    });
    await fc.assert(property, RUNS);
  });
});

describe('the pickle reader', () => {
  const parse = (text) => readPickle('file', Buffer.from(text, 'latin1'), new StateDictRules('file')).value;

  test('reads protocol 4', () => {
    const pickle =
      '\x80\x04\x95\0\0\0\0\0\0\0\0}\x94\x8c\x01a\x94]\x94(J\xff\xff\xff\xff\x8a\x02\x00\xffN\x88h\x01es.';
    expect(parse(pickle)).toEqual(new Map([['a', [-1, -256, null, true, 'a']]]));
  });

  test('runs nothing that a file names', async () => {
    const marker = join(scratch(), 'ran');
    const pickle = Buffer.from(
      `\x80\x02cos\nmkdir\nU${String.fromCharCode(marker.length)}${marker}\x85R.`,
      'latin1',
    );
    await expect(readPytorch(written(pickle))).rejects.toMatchObject(
      failure('MODEL_UNSUPPORTED', /os.mkdir/),
    );
    expect(existsSync(marker)).toBe(false);
  });

  test('fails clearly on any sequence of opcodes', () => {
    const names = ['collections\nOrderedDict', 'torch._utils\n_rebuild_tensor_v2', 'torch\nFloatStorage'];
    const opcodes = [
      ...'(}])tNRQbaesu\x85\x86\x87\x93\x94\x81',
      'K\x01',
      'h\0',
      'q\0',
      'U\x07storage',
      '\x8a\0',
    ];
    const step = fc.constantFrom(...opcodes, ...names.map((name) => `c${name}\n`));
    const property = fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
      try {
        parse(`}]N${steps.join('')}.`);
      } catch (error) {
        expect(error).toBeInstanceOf(AcclimateError);
      }
    });
    fc.assert(property, { ...RUNS, numRuns: 3000 });
  });
});
