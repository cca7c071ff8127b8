// What `auto` corrects with no labels.
import { recase } from '../../dist/methods/auto/recase.js';
import { withModel } from '../../dist/model/lend.js';
import { cohensKappa } from '../../dist/scoring/index.js';
import { tinyModel } from '../support/models.js';
import { classified, LEARNING, tagged, textsOf } from '../support/toy.js';
import { adapt, toyClassifier, toyTagger, train, TOY_AUTO, weightsOf } from './support.js';

const method = { ...TOY_AUTO, learningRate: 0.003, epochs: 8, batchSize: 8 };

test('a word gets the case that the vocabulary has, and no offset moves', async () => {
  const texts = ['THE ann MET june on monday, 😀 İ ß.', 'zqx ZQX'];
  const recased = await withModel(tinyModel('roberta-tagger'), {}, ({ reader }) => recase(texts, reader));
  expect(recased).toEqual(['the Ann met June on Monday, 😀 İ ß.', 'zqx ZQX']);
});

describe('a tagger', () => {
  let source;
  beforeAll(async () => (source = await toyTagger()));

  test('learns the entities that letter case hid from it', async () => {
    const inCapitals = (rows) =>
      rows.map((row) => ({ ...row, text: row.text.replace(/Monday|Friday/g, (day) => day.toUpperCase()) }));
    const [data, test] = [textsOf(inCapitals(tagged(96, 1))), inCapitals(tagged(48, 2))];
    const { report } = await adapt({ model: source.model, data, test, method });
    expect(report.test.source.byLabel['Day-Of-Week'].recall).toBeLessThan(0.5);
    expect(report.test.adapted.byLabel['Day-Of-Week'].recall).toBeGreaterThan(0.9);
  });

  test('is kept where its text is well cased', async () => {
    const result = await adapt({ model: source.model, data: textsOf(tagged(96, 1)), method });
    expect(result.report.decisions.join(' ')).toMatch(/finds 0 more .* weights were kept/);
    expect(await weightsOf(result)).toEqual(await weightsOf(source));
  });
});

describe('a classifier with a target', () => {
  const withTargets = (rows, targetOf) =>
    rows.map((row, index) => ({ ...row, text: row.text.replace(/<e> \w+/, `<e> ${targetOf(row, index)}`) }));

  test('is rid of what unfamiliar words in the target add', async () => {
    // The source never met a cue inside a target.
    const [data, test] = [1, 2].map((seed) =>
      withTargets(classified(200, seed), ({ label }, index) =>
        index % 5 ? 'rain' : label === '1' ? 'the the the' : 'no no no',
      ),
    );
    const { report } = await adapt({
      model: (await toyClassifier()).model,
      data: textsOf(data),
      test,
      method,
    });
    expect(report.decisions.join(' ')).toMatch(/context decides its classes/);
    expect(report.test.source.accuracy).toBeLessThan(0.95);
    expect(report.test.adapted.accuracy).toBe(1);
  });

  test('is kept where the target’s own words decide its class', async () => {
    const byTarget = (seed) =>
      withTargets(classified(128, seed, { day: 'in', name: 'in' }), ({ label }) =>
        label === 'day' ? 'Monday' : 'Ann',
      );
    const source = await train({ model: tinyModel('roberta-encoder'), data: byTarget(0), ...LEARNING });
    const result = await adapt({ model: source.model, data: textsOf(byTarget(1)), method });
    expect(result.report.decisions.join(' ')).toMatch(/that view was not used/);
    expect(await weightsOf(result)).toEqual(await weightsOf(source));
  });
});

test('κ is that of a table worked by hand', () => {
  // They agree on 35 of 50, and would on 25 by chance.
  const pairs = Object.entries({ yy: 20, yn: 5, ny: 10, nn: 15 }).flatMap(([pair, count]) =>
    Array(count).fill(pair),
  );
  const { kappa, standardError } = cohensKappa(...[0, 1].map((side) => pairs.map((pair) => pair[side])));
  expect(kappa).toBeCloseTo(0.4);
  expect(standardError).toBeCloseTo(Math.sqrt((0.7 * 0.3) / (50 * 0.5 ** 2)));
});
