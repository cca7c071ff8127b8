import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Augmenter } from '../../dist/distill/augment.js';
import { sizesOf } from '../../dist/distill/students.js';
import { holdBack } from '../../dist/distill/text.js';
import { withModel } from '../../dist/model/lend.js';
import { readModel } from '../../dist/pretrained/index.js';
import { spell } from '../../dist/pretrained/tokenizer/spelling.js';
import { Random } from '../../dist/random.js';
import { failure as failed, jsonLines, workspace } from '../cli/run.js';
import { expectResumable } from '../resume/support.js';
import { expectSame, exported } from '../serving/support.js';
import { tinyModel } from '../support/models.js';
import { classified, LEARNING, multiLabelled, tagged, textsOf } from '../support/toy.js';
import {
  adapt,
  distill,
  f1Of,
  failure,
  load,
  newFolder,
  savedBytes,
  shown,
  toyClassifier,
  toyTagger,
  train,
} from './support.js';

const TOY = { tokens: 3000, learningRate: 0.005 };
const data = textsOf(tagged(200, 1));

let tagger;
beforeAll(async () => {
  tagger = await toyTagger();
});

test.each([
  ['tagger', tagged, async () => tagger],
  ['classifier', classified, toyClassifier],
  [
    'multi-label',
    multiLabelled,
    () => train({ model: tinyModel('roberta-encoder'), data: multiLabelled(128), ...LEARNING }),
  ],
])(
  'a %s’s student has fewer layers, learns its answers with no gold, and says so',
  async (kind, make, teacherOf) => {
    const [teacher, test, output] = [(await teacherOf()).model, make(40, 2), newFolder()];
    const { model, report } = await distill({
      model: teacher,
      data: textsOf(make(300, 1)),
      test,
      output,
      ...TOY,
    });
    expect([model.kind, model.labels]).toEqual([kind, teacher.labels]);
    expect(await f1Of(model, test)).toBeGreaterThan((await f1Of(teacher, test)) - 0.03);
    expect(report.agreement).toBeGreaterThan(0.95);
    expect(report).toMatchObject({ agreesWell: true, test: { adapted: { f1: await f1Of(model, test) } } });
    expect(report.student.layers).toBeLessThan(report.teacher.layers);
    expect(report.student.bytes).toBeLessThan(report.teacher.bytes);
    expect(report.corpus.heldTokens).toBeGreaterThan(0);
    expect(JSON.stringify(report)).not.toMatch(/Ann|Monday|\brain/);
    expect(await (await load(output)).predict(test)).toEqual(await model.predict(test));
  },
);

test.each([
  'bert-tagger',
  'xlm-roberta-tagger',
  'distilbert-classifier',
  'modernbert-tagger',
  'deberta-v3-tagger',
  'electra-tagger',
])('a student from %s takes over the teacher’s tokenizer, and is saved and exported whole', async (name) => {
  const output = newFolder();
  const { model } = await distill({
    model: tagger.model,
    student: tinyModel(name),
    data,
    output,
    ...TOY,
    layers: 1,
  });
  const test = tagged(20, 2);
  expect(await f1Of(model, test)).toBeGreaterThan(0.9);
  expect(await (await load(output)).predict(test)).toEqual(await model.predict(test));
  expectSame(await (await load(await exported(output))).predict(test), await model.predict(test));
});

test('an ensemble’s student is one model, and keeps its rules', async () => {
  const method = { name: 'ptst', epochs: 1, ensemble: [{}, { group: 1 }] };
  const teacher = await adapt({
    model: tagger.model,
    data,
    method,
    rules: [{ phrase: 'rain', label: 'PER' }],
  });
  const output = newFolder();
  await distill({ model: teacher.model, data, output, ...TOY });
  expect(existsSync(join(output, 'members'))).toBe(false);
  expect(shown(await (await load(output)).predict('the rain on Monday.'))).toEqual([
    'rain=PER',
    'Monday=Day-Of-Week',
  ]);
});

test('gold overrules the teacher, a poor agreement is said with what would help, and test changes nothing', async () => {
  const labelled = tagged(600, 3, { entities: { PER: ['Friday', 'Ann'], 'Day-Of-Week': ['Monday'] } });
  const call = {
    model: tagger.model,
    data: textsOf(tagged(12, 1)),
    labelled,
    ...TOY,
    tokens: 1000,
    agreement: 1,
  };
  const { model, report } = await distill(call);
  expect(shown(await model.predict('the rain on Friday and Ann.'))).toEqual(['Friday=PER', 'Ann=PER']);
  expect(report.warnings).toContainEqual(expect.stringMatching(/says little/));
  expect(await savedBytes((await distill({ ...call, test: tagged(9, 4) })).model)).toEqual(
    await savedBytes(model),
  );

  const untaught = await distill({ model: tagger.model, data, ...TOY, learningRate: 1e-9 });
  expect(untaught.report).toMatchObject({
    agreesWell: false,
    warnings: [expect.stringMatching(/agrees poorly.*--student/)],
  });
});

test('a stopped run goes on to the same bytes', async () => {
  const timeless = async (options) => {
    const { report } = await distill(options);
    return { report: { agreement: report.agreement } };
  };
  await expectResumable(timeless, { model: tagger.model, data, ...TOY, epochs: 2 }, 120);
});

test.each([
  [{ data: ['Ann met.', 'Ann met.'] }, 'EMPTY_CORPUS', /too little/],
  [{ layers: 99 }, 'OPTION_INVALID', /has only/],
  [{ student: './nowhere' }, 'MODEL_NOT_FOUND', /nowhere/],
  [{ dev: [] }, 'OPTION_INVALID', /dev/],
])('%j is refused', (options, code, message) =>
  expect(distill({ model: tagger.model, data, ...options })).rejects.toMatchObject(failure(code, message)),
);

test('the command prints each size, and what to run next', async () => {
  const { folder, run } = workspace({ 'data.jsonl': jsonLines(tagged(200, 1)) });
  const args = ['distill', tagger.output, 'data.jsonl', '--threads', '1', '--quiet', '--set', 'tokens=1000'];
  expect(await run(...args)).toMatchObject(failed('OPTION_INVALID'));
  const { status, stdout } = await run(...args, '-o', 'small');
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(/student \(kept\)[^]*agreement[^]*acclimate serve small/),
  ]);
  expect(JSON.parse(readFileSync(join(folder, 'small/acclimate.json'), 'utf8')).method).toBe('distill');
});

test.each([
  [
    [12, 768],
    [6, 384],
    [2, 3, 6],
  ],
  [
    [6, 768],
    [6, 768],
    [2, 3],
  ],
  [[6, 384], [12, 768], [1]],
])(
  'a teacher of %j layers and width, with a donor of %j, gets students of %j layers',
  (teacher, donor, sizes) => {
    expect(sizesOf(...[teacher, donor].map(([layers, hidden]) => ({ layers, hidden })))).toEqual(sizes);
  },
);

test('no text is both held back and trained on, and a variant’s target lies in its text', async () =>
  withModel((await toyClassifier()).model, {}, async ({ reader }) => {
    const documents = classified(300).map(({ text }, id) => ({ id, text: `🌧 ${text}`, origin: {} }));
    const { own, held } = holdBack(documents, [], reader, 0);
    expect(held.length).toBeGreaterThan(10);
    expect(textsOf(held).filter((text) => textsOf(own).includes(text))).toEqual([]);
    const augmenter = new Augmenter(own, reader, ['June'], new Random(0));
    for (const { text, target } of Array.from({ length: 500 }, () => augmenter.next()))
      expect([text.slice(target.start, target.end), text.isWellFormed()]).toEqual([
        expect.stringMatching(/^\w(.*\w)?$/u),
        true,
      ]);
  }));

test('a word is spelled with the other vocabulary’s piece for it', async () => {
  const [own, other] = await Promise.all(
    ['roberta-tagger', 'bert-tagger'].map((name) => readModel(tinyModel(name))),
  );
  const idOf = (name, piece) =>
    JSON.parse(readFileSync(join(tinyModel(name), 'tokenizer.json'), 'utf8')).model.vocab[piece];
  const { starts, pieces, whole } = spell(own.tokenizer, other.tokenizer);
  const rain = idOf('roberta-tagger', 'Ġrain');
  expect([whole[rain], ...pieces.subarray(starts[rain], starts[rain + 1])]).toEqual([
    1,
    idOf('bert-tagger', 'rain'),
  ]);
});
