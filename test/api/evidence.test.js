// Cross-validation, calibration and minScore, through the library.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { evaluate, exportOnnx, score } from '../../dist/index.js';
import { carriedOver } from '../../dist/training/validation/carry-over.js';
import { jsonLines, parseLines, workspace } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { classified, LEARNING, multiLabelled, tagged, textsOf } from '../support/toy.js';
import { adapt, fileOf, load, newFolder, readJson, savedBytes, train, weightsOf } from './support.js';

const BRIEF = { epochs: 1, learningRate: 1e-5 };
const [first, last] = [(list) => list[0], (list) => list.at(-1)];
const unscored = (predictions) =>
  JSON.parse(JSON.stringify(predictions, (key, value) => (key.startsWith('score') ? undefined : value)));
const scoresIn = (predictions) =>
  predictions.flatMap(({ spans, scores }) => spans?.map((span) => span.score) ?? Object.values(scores));

/** `slipped` gives a row wrong gold. */
const TASKS = {
  tagging: {
    make: tagged,
    slipped: ({ spans: [span, ...rest] }) => ({
      spans: [{ ...span, label: span.label === 'PER' ? 'Day-Of-Week' : 'PER' }, ...rest],
    }),
  },
  classification: { make: classified, slipped: ({ label }) => ({ label: String(-label) }) },
  'multi-label': {
    make: multiLabelled,
    slipped: ({ labels }) => ({ labels: labels.includes('day') ? labels.slice(0, -1) : [...labels, 'day'] }),
  },
};

const sources = {};
beforeAll(async () => {
  for (const [task, { make }] of Object.entries(TASKS)) {
    const options = { data: make(128), output: (sources[task] = newFolder()), folds: 0 };
    await train({ model: tinyModel('roberta-encoder'), ...LEARNING, ...options });
  }
});

describe.each(Object.entries(TASKS))('%s', (task, { make, slipped }) => {
  const withSlips = (rows, every) =>
    rows.map((row, index) => (index % every === 7 ? { ...row, ...slipped(row) } : row));

  test('labels are cross-validated against the source, and a slip is found but not quoted', async () => {
    const rows = withSlips(make(60, 1), 60);
    const [model, data] = [sources[task], fileOf('gold.jsonl', jsonLines(rows))];
    const { report } = await train({ model, data, ...BRIEF });
    const { source, sentences, curve, slips, interval, difference } = report.crossValidation;
    const { byLabel, f1 } = await evaluate({ model, data });
    expect([source.byLabel, sentences, first(curve), last(curve).sentences]).toEqual([
      ...[byLabel, 60, { sentences: 0, f1 }, 45],
    ]);
    expect([interval[0] <= difference, difference <= interval[1]]).toEqual([true, true]);
    expect(slips).toEqual([expect.objectContaining({ file: data, line: 8 })]);
    expect(JSON.stringify(report)).not.toContain(rows[7].text);
    expect(report.tradeoff.on).toBe('crossValidation');
  });

  describe('with a dev set that is often at odds with the model', () => {
    const dev = withSlips(make(80, 2), 8).map((row, index) => ({
      ...row,
      ...(index % 8 === 3 && slipped(row)),
    }));
    const [output, texts] = [newFolder(), textsOf(dev)];
    let model, report;
    beforeAll(async () => {
      ({ model, report } = await train({ model: sources[task], data: make(16, 3), dev, output, ...BRIEF }));
    });

    test('the scores fall and the answers stay, in the saved model and its export too', async () => {
      const [exported, bare] = [newFolder(), newFolder()];
      await exportOnnx({ model, output: exported });
      await model.save(bare);
      const { calibration, ...manifest } = readJson(join(bare, 'acclimate.json'));
      writeFileSync(join(bare, 'acclimate.json'), JSON.stringify(manifest));
      const [saved, served, raw] = await Promise.all(
        [output, exported, bare].map(async (folder) => (await load(folder)).predict(texts)),
      );
      expect([report.calibration, report.crossValidation]).toEqual([
        { ...calibration, on: 'dev' },
        undefined,
      ]);
      expect(saved).toEqual(await model.predict(texts));
      expect(unscored(saved)).toEqual(unscored(raw));
      expect(scoresIn(served)).toEqual(scoresIn(saved).map((each) => expect.closeTo(each, 3)));
      expect(Math.max(...scoresIn(saved))).toBeLessThan(Math.max(...scoresIn(raw)));
    });

    test('minScore leaves out what is under it, and evaluate and the report count that as missed', async () => {
      const all = await model.predict(texts);
      const kept = all.flatMap(
        (own) =>
          own.spans?.map((span) => span.score) ?? own.score ?? own.labels.map((label) => own.scores[label]),
      );
      const minScore = kept.sort((a, b) => a - b)[kept.length >> 1];
      const cut = await model.predict(texts, { minScore });
      expect(cut).not.toEqual(all);
      expect(cut).toEqual(
        all.map((own) => ({
          ...own,
          ...(own.spans && { spans: own.spans.filter((span) => span.score >= minScore) }),
          ...(own.labels && { labels: own.labels.filter((label) => own.scores[label] >= minScore) }),
          ...(own.score < minScore && { label: null }),
        })),
      );
      const { byLabel } = await evaluate({ model, data: dev, minScore });
      expect(byLabel).toEqual((await score({ predictions: cut, gold: dev })).byLabel);
      for (const { predicted, minScore: own, ...rates } of report.tradeoff.points)
        expect(await evaluate({ model, data: dev, minScore: own })).toMatchObject(rates);
    });

    test('further training with no gold to calibrate on drops the calibration', async () => {
      const again = newFolder();
      await train({ model: output, data: make(16, 4), folds: 0, output: again, ...BRIEF });
      expect(readJson(join(again, 'acclimate.json'))).not.toHaveProperty('calibration');
    });
  });
});

test('neither folds nor a test set changes the weights, and a test set changes no byte', async () => {
  const options = { model: sources.tagging, data: textsOf(tagged(40, 5)), labelled: tagged(20, 6) };
  const run = (more, settings) => adapt({ ...options, ...more, method: { labelledEpochs: 1, ...settings } });
  const [plain, tested, off] = [await run(), await run({ test: tagged(20, 7) }), await run({}, { folds: 0 })];
  expect(await savedBytes(tested.model)).toEqual(await savedBytes(plain.model));
  expect(await weightsOf(off)).toEqual(await weightsOf(plain));
  expect([plain, tested, off].map(({ report }) => [report.tradeoff?.on, report.calibration?.on])).toEqual([
    ['crossValidation', 'crossValidation'],
    ['test', 'crossValidation'],
    [undefined, undefined],
  ]);
});

test('labels that do clear harm are not trained on, unless the guard is off or they add a type', async () => {
  const swapped = ({ text, spans }) => ({
    ...{ text, complete: false },
    spans: spans.map((span) => ({ ...span, label: span.label === 'PER' ? 'Day-Of-Week' : 'PER' })),
  });
  const data = [...tagged(24, 10), ...tagged(200, 11).map(swapped)];
  const run = (more) => train({ model: sources.tagging, data, ...BRIEF, ...more });
  const { model, report } = await run({ ensemble: [{}, {}] });
  expect(report).toMatchObject({
    crossValidation: { harmful: true },
    members: [{ epochs: [] }, { epochs: [] }],
  });
  expect(report.warnings).toEqual([expect.stringMatching(/^The labels were not trained on/)]);
  expect(unscored(await model.predict(data))).toEqual(
    unscored(await (await load(sources.tagging)).predict(data)),
  );
  const added = { text: 'rain', spans: [{ start: 0, end: 4, label: 'Weather' }] };
  for (const more of [{ guard: false }, { data: [...data, added], addLabels: true }])
    expect((await run(more)).report).toMatchObject({ crossValidation: { harmful: false }, keptEpoch: 1 });
});

test('a long document is cut into sentences, partial gold is not scored, and a slip has its place', async () => {
  const rows = tagged(30, 8).map((row, index) => ({
    ...row,
    ...(index === 20 && TASKS.tagging.slipped(row)),
  }));
  const whole = { id: 'long', text: '', spans: [] };
  for (const { text, spans } of rows) {
    const by = whole.text.length;
    whole.spans.push(...spans.map(({ start, end, label }) => ({ start: start + by, end: end + by, label })));
    whole.text += `${text}\n\n`;
  }
  const partial = tagged(5, 9).map((row) => ({ ...row, complete: false }));
  const { report } = await train({ model: sources.tagging, data: [whole, ...partial], ...BRIEF });
  expect(report.crossValidation).toMatchObject({
    ...{ by: 'sentences', sentences: 30, resampled: 'sentences' },
    slips: [{ id: 'long', gold: whole.spans[40] }],
  });
});

test('large gold is sampled, a bare encoder has no source, and too little gold is said to be so', async () => {
  const run = async (data) => (await train({ model: tinyModel('roberta-encoder'), data, ...BRIEF })).report;
  const [large, small] = [await run(classified(400)), await run(Array(5).fill(classified(10)).flat())];
  expect([large.crossValidation.sentences, large.crossValidation.source]).toEqual([240, undefined]);
  expect(small.crossValidation).toBeUndefined();
  expect(small.decisions).toContainEqual(
    expect.stringMatching(/not cross-validated, since it needs 12 different inputs/),
  );
});

test('rules outlast any minScore, and a wrong one is refused', async () => {
  const model = await load(sources.tagging, { rules: [{ phrase: 'rain', label: 'PER' }] });
  const { spans } = await model.predict('the Ann met rain on Monday.', { minScore: 1 });
  expect(spans.map(({ text }) => text)).toEqual(['rain']);
  await expect(model.predict('rain', { minScore: 80 })).rejects.toMatchObject({ code: 'OPTION_INVALID' });
});

test('the command writes an abstention in every format, and score counts it as evaluate does', async () => {
  const { run } = workspace({ 'gold.jsonl': jsonLines(classified(4)) });
  const flags = [sources.classification, 'gold.jsonl', '--min-score', '1', '--threads', '1'];
  const [rows, table, lines] = await Promise.all(
    ['jsonl', 'csv', 'tsv'].map(
      async (format) => (await run('predict', ...flags, '--format', format)).stdout,
    ),
  );
  expect(parseLines(rows).map(({ label }) => label)).toEqual([null, null, null, null]);
  expect([table.match(/,,"0\./g).length, lines]).toEqual([4, '\n\n\n\n']);
  const evaluated = JSON.parse((await run('evaluate', ...flags, '--json')).stdout);
  const scored = await score({
    predictions: fileOf('rows.jsonl', rows),
    gold: classified(4).map((row, index) => ({ ...row, id: parseLines(rows)[index].id })),
  });
  expect([evaluated.accuracy, evaluated.recall, scored.byLabel]).toEqual([0, 0, evaluated.byLabel]);
});

test("a calibration carries over to a surer model so that both give the quick fits' calibrated scores", () => {
  const logits = Array.from({ length: 40 }, (_, index) => index / 10 - 1);
  const spansAt = (change) => [
    { spans: logits.map((logit) => ({ score: 1 / (1 + Math.exp(-change(logit))) })) },
  ];
  const [quick, final] = [spansAt((logit) => logit), spansAt((logit) => 2 * logit + 3)];
  expect(carriedOver({ slope: 0.8, bias: 0.5 }, quick, final)).toEqual({ slope: 0.4, bias: -0.7 });
  expect(carriedOver({ slope: 0.8, bias: 0.5 }, [], [])).toEqual({ slope: 0.8, bias: 0 });
  expect(carriedOver({ slope: 2, bias: 0 }, [], [])).toBeUndefined();
});
