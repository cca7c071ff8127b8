// What holds of the default method whatever it chooses, and of its guard around another.
import { tinyModel } from '../support/models.js';
import { bioTags, classified, tagged, textsOf } from '../support/toy.js';
import {
  adapt,
  failure,
  fileOf,
  load,
  newFolder,
  savedBytes,
  sweep,
  toyClassifier,
  toyTagger,
  weightsOf,
  WIPING,
  withValues,
} from './support.js';

const GENERATORS = { tagger: tagged, classifier: classified };
const sources = {};
beforeAll(async () => {
  sources.tagger = (await toyTagger()).model;
  sources.classifier = (await toyClassifier()).model;
});

describe.each(Object.keys(GENERATORS))('on a %s,', (kind) => {
  const [data, gold] = [textsOf(GENERATORS[kind](40, 1)), GENERATORS[kind](40, 2)];

  test('auto is the default, leaves a right model right, and says what it chose', async () => {
    const output = newFolder();
    const { model, report } = await adapt({ model: sources[kind], data, test: gold, output });
    expect(report).toMatchObject({
      method: 'auto',
      settings: { sampleTokens: expect.any(Number) },
      collapsed: false,
      test: { source: { f1: 1 }, adapted: { f1: 1 } },
    });
    expect(report.decisions).not.toEqual([]);
    expect(JSON.stringify(report)).not.toMatch(/Ann|Monday|\brain/);
    expect(await (await load(output)).predict(gold)).toEqual(await model.predict(gold));
    const repeated = await adapt({
      model: sources[kind],
      data,
      method: { name: 'auto', ...report.settings },
    });
    expect(await savedBytes(repeated.model)).toEqual(await savedBytes(model));
  });

  test('the guard catches a collapse without labels, and gives back the source', async () => {
    const using =
      kind === 'tagger'
        ? { name: 'ptst', temperature: 5, ...WIPING }
        : { name: 'teacher-student', threshold: 0, earlyStopping: false, ...WIPING };
    const call = { model: sources[kind], data };
    expect((await adapt({ ...call, method: { ...using, guard: false } })).report.collapsed).toBe(true);

    const guarded = await adapt({ ...call, method: { name: 'auto', using } });
    expect(guarded.report).toMatchObject({
      method: 'auto',
      settings: { using: using.name },
      collapsed: false,
      keptEpoch: 0,
      warnings: [expect.stringMatching(/source's weights were kept/)],
    });
    expect(guarded.report.decisions).toContainEqual(expect.stringMatching(/^Stopped after epoch 1/));
    expect(await guarded.model.predict(gold)).toEqual(await sources[kind].predict(gold));
  });

  test('the guard lets a healthy run through unchanged', async () => {
    const using = { name: kind === 'tagger' ? 'ptst' : 'prototypes', epochs: 2 };
    const call = { model: sources[kind], data };
    const guarded = await adapt({ ...call, method: { name: 'auto', using } });
    expect(guarded.report.keptEpoch).toBe(2);
    expect(await weightsOf(guarded)).toEqual(await weightsOf(await adapt({ ...call, method: using })));
  });
});

test.each(['roberta', 'xlm-roberta', 'bert', 'distilbert'])(
  'auto takes odd text, under %s',
  async (family) => {
    const data = [
      '',
      'x',
      'İSTANBUL straße ǆ ﬁn',
      '🌧 nai\u0308ve 𝒜nn',
      'ANN MET june',
      'rain '.repeat(99),
      'x'.repeat(300),
    ];
    for (const [name, own] of [
      ['tagger', data],
      ['classifier', data],
      [
        'classifier',
        data.map((text) => ({
          text: `${text} Ann`,
          target: { start: text.length + 1, end: text.length + 4 },
        })),
      ],
    ]) {
      const { model, report } = await adapt({ model: tinyModel(`${family}-${name}`), data: own });
      expect(report.corpus.documents).toBe(data.length);
      expect(await model.predict(own)).toHaveLength(data.length);
    }
  },
);

test('auto reads CoNLL, makes an ensemble, and runs in a sweep', async () => {
  const rows = tagged(8).map((each) =>
    bioTags(each)
      .map((row) => `${row.join(' ')}\n`)
      .join(''),
  );
  const call = { model: tinyModel('bert-tagger'), data: fileOf('a.conll', rows.join('\n')) };
  const { report } = await adapt({ ...call, method: { name: 'auto', ensemble: [{}, {}] } });
  expect(report).toMatchObject({ corpus: { sentences: 8 }, members: [{ seed: 0 }, { seed: 1 }] });
  const { trials } = await sweep({ ...call, grid: { using: ['auto', 'ptst'] } });
  expect(trials.map(({ reports }) => reports[0].settings.using)).toEqual([undefined, 'ptst']);
});

test('auto says so when the source finds no entity', async () => {
  const model = await withValues('bert-tagger', 'head.output.bias', [50]);
  const { report } = await adapt({ model, data: tagged(4) });
  expect(report).toMatchObject({
    entities: { source: 0, adapted: 0 },
    warnings: [expect.stringMatching(/no entity/)],
  });
});

test.each([
  [{ preset: 'paper' }, 'OPTION_INVALID', /Name a method/],
  [{ method: { name: 'auto', using: 'magic' } }, 'OPTION_INVALID', /ptst/],
  [{ method: { name: 'auto', using: { name: 'ptst', epoch: 1 } } }, 'OPTION_INVALID', /"epoch"/],
  [{ method: { name: 'auto', using: 'prototypes' } }, 'WRONG_TASK', /tagger/],
])('%j is refused', (options, code, message) =>
  expect(adapt({ model: sources.tagger, data: ['Ann'], ...options })).rejects.toMatchObject(
    failure(code, message),
  ),
);

describe('sampleTokens', () => {
  const data = textsOf(tagged(300, 3));
  const run = (given, settings, seed) =>
    adapt({ model: sources.tagger, data: given, seed, method: { name: 'ptst', epochs: 1, ...settings } });

  test('bounds what is trained on, while the report counts all that was read', async () => {
    const [all, sampled] = [await run(data, {}), await run([data.join(' ')], { sampleTokens: 200 })];
    const { trainedTokens, ...read } = sampled.report.corpus;
    expect(read).toMatchObject({ documents: 1, sentences: 300, tokens: all.report.corpus.tokens });
    // The sentence that fills the sample may go past it, and none here has 25 tokens.
    expect(trainedTokens).toBeGreaterThanOrEqual(200);
    expect(trainedTokens).toBeLessThan(225);
    expect(await weightsOf(await run(data, { sampleTokens: 1e6 }))).toEqual(await weightsOf(all));
  });

  test('draws by sampleSeed, and not by seed', async () => {
    const found = async (sampleSeed, seed) =>
      (await run(data, { sampleTokens: 500, sampleSeed }, seed)).report.entities.byLabel;
    expect(await found(0, 1)).toEqual(await found(0, 0));
    expect(await found(1, 0)).not.toEqual(await found(0, 0));
  });

  test('draws evenly from a stream that is far longer than the sample', async () => {
    function* halves() {
      for (let index = 0; index < 8000; index++) yield `the rain on ${index < 4000 ? 'Ann June' : 'Monday'}.`;
    }
    const { entities, corpus } = (await run(halves(), { sampleTokens: 3200 })).report;
    expect(corpus.trainedSentences).toBe(400);
    // Binomial(400, 1/2) has a standard deviation of 10.
    expect(Math.abs(entities.byLabel.PER.source - 200)).toBeLessThan(30);
  });
});
