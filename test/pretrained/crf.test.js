// A CRF that was trained elsewhere, against every path's score under its own formula.
import { Random } from '../../dist/random.js';
import { load, newFolder } from '../api/support.js';
import { exported, expectSame } from '../serving/support.js';
import { tinyModel } from '../support/models.js';
import { reference } from '../support/python.js';
import { editTensors } from './editing.js';
import { changedModel, failure, readJson } from './support.js';

const NAME = 'bert-tagger';
// Each word is one piece.
const TEXTS = [
  'Ann',
  'June',
  'Ann met',
  'rain since June',
  'no Ann on Mon',
  'the rain is not June',
  'in Fri and Ann',
];
const options = { units: 'words', scheme: 'bio' };
const random = new Random(1);
const row = () => Array.from({ length: 5 }, () => (random.below(97) - 48) / 16);
const CRF = {
  transitions: [row(), row(), row(), row(), row()],
  start_transitions: row(),
  end_transitions: row(),
};

function inWeights(module, crf, name = NAME, file = undefined) {
  const add = (tensors) => {
    for (const [key, values] of Object.entries(crf))
      tensors[`${module}.${key}`] = {
        shape: values[0].length ? [values.length, values[0].length] : [5],
        values: values.flat(),
      };
  };
  return editTensors(changedModel(name), add, file);
}
const inConfig = (crf) => changedModel(NAME, { 'config.json': { crf_state_dict: crf } });

let labels, emissions;
beforeAll(() => {
  labels = Object.values(readJson(tinyModel(NAME), 'config.json').id2label);
  const { ids, logits } = reference('saved_models.py', [
    { job: 'read', folder: tinyModel(NAME), task: 'tagging', texts: TEXTS },
  ])[0];
  emissions = ids.map((own) => own.map(() => logits.splice(0, 5)).slice(1, -1));
}, 300_000);

/** The best valid path's entities, each with the share of all paths that have it. */
function enumerate(logits, { transitions, start_transitions: start, end_transitions: end }) {
  const paths = logits
    .reduce((sofar) => sofar.flatMap((path) => labels.map((_, tag) => [...path, tag])), [[]])
    .filter((path) =>
      path.every(
        (tag, at) => labels[tag][0] !== 'I' || labels[path[at - 1]]?.slice(2) === labels[tag].slice(2),
      ),
    )
    .map((path) => {
      const steps = path.map(
        (tag, at) => logits[at][tag] + (at ? transitions[path[at - 1]][tag] : (start?.[tag] ?? 0)),
      );
      const entities = [];
      path.forEach((tag, at) => {
        if (labels[tag][0] === 'B') entities.push([labels[tag].slice(2), at, at]);
        if (labels[tag][0] === 'I') entities.at(-1)[2] = at;
      });
      return {
        weight: Math.exp(steps.reduce((sum, step) => sum + step, end?.[path.at(-1)] ?? 0)),
        entities: entities.map(String),
      };
    });
  const total = (some) => some.reduce((sum, { weight }) => sum + weight, 0);
  const best = paths.reduce((one, other) => (other.weight > one.weight ? other : one));
  return best.entities.map((entity) => [
    entity,
    total(paths.filter(({ entities }) => entities.includes(entity))) / total(paths),
  ]);
}

test.each([
  ["pytorch-crf's weights", CRF, (crf) => inWeights('crf', crf)],
  [
    "AllenNLP's, with no start and end",
    { transitions: CRF.transitions },
    (crf) => inWeights('crf', { ...crf, _constraint_mask: Array(7).fill(Array(7).fill(1)) }),
  ],
  ["T-NER's config", CRF, inConfig],
])('%s decode as enumeration does', async (_, crf, make) => {
  const predictions = await (await load(make(crf), options)).predict(TEXTS);
  const wordAt = (text, offset) => text.slice(0, offset).split(' ').length - 1;
  const found = predictions.map(({ spans }, index) =>
    spans.map(({ start, end, label, score }) => [
      String([label, wordAt(TEXTS[index], start), wordAt(TEXTS[index], end)]),
      score,
    ]),
  );
  const expected = emissions.map((logits) => enumerate(logits, crf));
  expect(expected.flat().length).toBeGreaterThan(3);
  expect(found).toEqual(
    expected.map((own) => own.map(([entity, score]) => [entity, expect.closeTo(score, 4)])),
  );
});

test('the end scores of these tests change a best path', () => {
  const best = (crf) => emissions.map((logits) => enumerate(logits, crf).map(([entity]) => entity));
  expect(best({ ...CRF, end_transitions: undefined })).not.toEqual(best(CRF));
});

test('it survives saving and export', async () => {
  const model = await load(inConfig(CRF), options);
  const folder = newFolder();
  await model.save(folder);
  for (const copy of [folder, await exported(model)])
    expectSame(await (await load(copy)).predict(TEXTS), await model.predict(TEXTS));
});

test('an adapter may bring it', async () => {
  const adapter = inWeights('base_model.model.crf', CRF, 'roberta-tagger-lora', 'adapter_model.safetensors');
  const stated = changedModel('roberta-tagger-lora', { 'config.json': { crf_state_dict: CRF } });
  expectSame(
    await (await load(adapter, options)).predict(TEXTS),
    await (await load(stated, options)).predict(TEXTS),
  );
});

test.each([
  [/not for 5 labels/, () => inConfig({ ...CRF, end_transitions: [0] })],
  [/crf.transitions is missing/, () => inWeights('crf', { end_transitions: CRF.end_transitions })],
  [/NaN/, () => inWeights('crf', { ...CRF, start_transitions: [0, 0, NaN, 0, 0] })],
])('a damaged one is refused: %s', async (message, make) => {
  await expect(load(make())).rejects.toMatchObject(failure('MODEL_CORRUPT', message));
});
