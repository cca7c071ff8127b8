// The TypeScript decoder against the engine's, which is tested against enumeration.
import { architectureFor, readModel } from '../../dist/pretrained/index.js';
import { encodeMembers, EngineScope } from '../../dist/engine/index.js';
import { createDecode } from '../../dist/onnx/decode.js';
import { buildScheme } from '../../dist/pipeline/scheme.js';
import { Random } from '../../dist/random.js';
import { fileOf } from '../api/support.js';
import { tinyModel } from '../support/models.js';
import { largestGap } from '../support/numbers.js';

const LABELS = {
  bio: ['O', 'B-X', 'I-X', 'B-Y', 'I-Y'],
  iob1: ['O', 'B-X', 'I-X', 'I-Y'],
  bioes: ['O', 'B-X', 'I-X', 'E-X', 'S-X', 'B-Y', 'E-Y'],
  plain: ['NOUN', 'VERB', 'O'],
};
/** Units in each sequence. The last three are windows of one sentence. */
const LENGTHS = [1, 2, 3, 7, 20, 30, 30, 9];

function sequencesOf(random) {
  return {
    tokens: Int32Array.from(LENGTHS.flatMap((length) => Array.from({ length }, () => random.below(100)))),
    tokenCounts: Int32Array.from(LENGTHS),
    unitRows: Int32Array.from(LENGTHS.flatMap((length) => [...Array(length).keys()])),
    unitCounts: Int32Array.from(LENGTHS),
    continues: Uint8Array.from(LENGTHS, (_, index) => index > LENGTHS.length - 3),
  };
}

/** Values within ±scale, and the engine's way to load them. */
function randomWeight(random, name, shape, scale) {
  const length = shape.reduce((a, b) => a * b);
  const values = Float32Array.from({ length }, () => scale * (random.below(2001) / 1000 - 1));
  const file = fileOf('values', new Uint8Array(values.buffer));
  const strides = shape.length === 1 ? [1] : [shape[1], 1];
  return { values, source: { name, tensor: { file, offset: 0, dtype: 'f32', shape, strides } } };
}

describe.each(Object.entries(LABELS))('under %s', (name, labels) => {
  test.each([
    ['mild scores', 0.5, 2, 1.5],
    ['logits that underflow', 500, 2, 1],
    ['moves that overflow', 100, 1000, 0.5],
    ['nothing but ties', 0, 0, 1],
  ])(
    '%s give the entities and probabilities of the engine',
    async (_, logitScale, moveScale, temperature) => {
      const random = new Random(labels.length);
      const tags = labels.length;
      const { tables } = buildScheme(labels, name);
      const { architecture, encoder, weights } = await readModel(tinyModel('bert-tagger'));
      const own = [
        randomWeight(random, 'crf.transitions', [tags, tags], moveScale),
        randomWeight(random, 'crf.start', [tags], moveScale),
        randomWeight(random, 'head.output.weight', [tags, architecture.hidden], logitScale),
      ];
      const members = [{ transitions: own[0].values, start: own[1].values, group: 0 }];
      const decode = createDecode({ scheme: tables, temperature, members });
      const sequences = sequencesOf(random);

      await EngineScope.run({ threads: 1 }, async (scope) => {
        const model = await scope.make('loadModel', {
          architecture: architectureFor({ encoder }, 'tagging', tags),
          weights: [
            ...weights.filter((weight) => !weight.name.startsWith('head.')),
            ...own.map(({ source }) => source),
          ],
          device: 'cpu',
          seed: 0,
        });
        const scheme = await scope.make('createScheme', tables);
        const logits = await encodeMembers(scope, { members: [{ model }] }, sequences);
        const values = await scope.call('readLogits', { logits: logits[0] });
        for (const decoder of ['viterbi', 'argmax']) {
          const { scores, ...places } = await scope.call('decode', {
            models: [model],
            logits,
            scheme,
            temperature,
            decoder,
          });
          const found = decode(sequences, [values], decoder);
          expect(found).toMatchObject(places);
          expect(largestGap(found.scores, scores)).toBeLessThan(1e-9);
          if (logitScale > 0 && decoder === 'viterbi') expect(scores.length).toBeGreaterThan(0);
        }
      });
    },
  );
});
