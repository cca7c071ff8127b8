/* global document, getComputedStyle, getSelection */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { evaluate } from '../../dist/index.js';
import { adapt, fileOf, scratch, toyClassifier, toyTagger, train } from '../api/support.js';
import { tinyModel } from '../support/models.js';
import { classified, ENTITIES, LEARNING, placesOf, tagged, textsOf } from '../support/toy.js';
import { inChromium, open } from './browser.js';

const newPage = () => join(scratch(), 'report.html');
const points = (rate) => (100 * rate).toFixed(1);
const { threads, ...settings } = LEARNING;
const FITTING = { ...settings, labelledLearningRate: 0.01, labelledEpochs: 8 };

inChromium('the report in a browser', () => {
  describe('of a tagger whose labels teach it that Friday is a person', () => {
    const entities = { PER: [...ENTITIES.PER, 'Friday'], 'Day-Of-Week': ['Monday'] };
    const [data, gold] = [textsOf(tagged(40, 1)), tagged(40, 2, { entities })];
    const file = newPage();
    let source, model, report, view;

    beforeAll(async () => {
      source = (await toyTagger()).model;
      const labelled = tagged(96, 3, { entities });
      const method = { name: 'ptst', ...FITTING, epochs: 2, frozenLayers: 0 };
      ({ model, report } = await adapt({ model: source, data, method, labelled, test: gold, report: file }));
      view = await open(file);
    });

    test('gives the verdict first, with the scores that evaluate gives', async () => {
      const [before, after] = await Promise.all(
        [source, model].map((own) => evaluate({ model: own, data: gold })),
      );
      expect(await view.texts('h1')).toEqual(['The new model is better than its source on the test set.']);
      expect((await view.texts('#measured p'))[0]).toContain(`F1 ${points(before.f1)} → ${points(after.f1)}`);
      const [was, now] = [before, after].map(({ byLabel }) => byLabel.PER);
      const rates = ['precision', 'recall', 'f1'].map((key) => `${points(was[key])} → ${points(now[key])}`);
      expect(await view.rows('#test .scores')).toContainEqual([
        ...['PER', String(now.gold), String(now.predicted), ...rates],
        `+${points(now.f1 - was.f1)}`,
      ]);
    });

    test('has gold in the rows of the confusion matrix', async () => {
      const { confusion } = await evaluate({ model: source, data: gold });
      const [, ...heads] = await view.texts('#test details .matrix thead th');
      const row = (await view.rows('#test details .matrix')).find(([label]) => label === 'PER');
      expect(confusion.PER['Day-Of-Week']).toBeGreaterThan(0);
      expect(row[1 + heads.indexOf('Day-Of-Week')]).toBe(String(confusion.PER['Day-Of-Week']));
    });

    test('counts and quotes what predict finds', async () => {
      const [before, after] = await Promise.all([source, model].map((own) => own.predict(data)));
      const people = (rows) =>
        rows.flatMap(({ spans }) => spans).filter(({ label }) => label === 'PER').length;
      expect((await view.rows('#counts')).find(([label]) => label === 'PER').slice(1, 3)).toEqual(
        [before, after].map((rows) => String(people(rows))),
      );

      const marked = (text, { spans }) =>
        spans.reduceRight((done, { end, label }) => done.slice(0, end) + label + done.slice(end), text);
      const changed = data.flatMap((text, index) =>
        JSON.stringify(placesOf(before[index])) === JSON.stringify(placesOf(after[index]))
          ? []
          : [marked(text, before[index]), marked(text, after[index])],
      );
      expect(changed).toHaveLength(2 * report.entities.changedSentences);
      expect((await view.texts('#changes .quote')).sort()).toEqual(changed.sort());
      expect(await view.texts('#changes mark.after')).toContain('FridayPER');
    });

    test('draws a dot for each epoch, lower where the loss is lower', async () => {
      const heights = await view.page
        .locator('#curves figure:first-child circle')
        .evaluateAll((dots) => dots.map((dot) => -dot.cy.baseVal.value));
      const byLoss = report.epochs.map(({ loss }, index) => [loss, heights[index]]).sort(([a], [b]) => a - b);
      expect(heights).toHaveLength(report.epochs.length);
      expect(byLoss.map(([, height]) => height)).toEqual(heights.toSorted((a, b) => a - b));
      expect(new Set(heights).size).toBeGreaterThan(1);
    });

    test('asks for nothing else, and follows the dark theme', async () => {
      const background = () => view.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      const light = await background();
      await view.page.emulateMedia({ colorScheme: 'dark' });
      expect(await background()).not.toBe(light);
      expect(view.events).toEqual([]);
    });
  });

  test('of a classifier shows each input whose class changed, and claims no gain without gold', async () => {
    const { model: source } = await toyClassifier();
    const [data, file] = [textsOf(classified(30, 1)), newPage()];
    const labelled = classified(96, 2, { 1: 'the', '-1': 'no' });
    const { model } = await adapt({
      model: source,
      data,
      labelled,
      method: { name: 'auto', ...FITTING, frozenLayers: 0, labelledEpochs: 16, folds: 0 },
      report: file,
    });
    const [before, after] = await Promise.all([source, model].map((own) => own.predict(data)));
    const changed = data.filter((_, index) => before[index].label !== after[index].label);
    const { texts } = await open(file);
    expect(changed.length).toBeGreaterThan(0);
    expect((await texts('#changes .quote')).sort()).toEqual(changed.sort());
    expect(await texts('h1, #measured p')).toEqual([
      expect.stringContaining('Only a test set can show'),
      expect.stringMatching(/^Nothing/),
    ]);
  });

  test('of an unsure model has a list of words which, filled in, is a list of hints', async () => {
    const call = {
      model: tinyModel('bert-tagger'),
      data: textsOf(tagged(12)),
      method: { name: 'auto', epochs: 1 },
    };
    const file = newPage();
    await adapt({ ...call, report: file });
    const { page, texts } = await open(file);
    const { length } = await texts('#hints tbody th');
    const hints = fileOf('hints.csv', (await page.textContent('#hints .list')).replace(/,$/gm, ',PER'));
    expect(length).toBeGreaterThan(0);
    expect((await adapt({ ...call, hints })).report.hints).toMatchObject({
      phrases: length,
      matched: length,
    });
  });

  test('of train has curves and scores, and none of the text', async () => {
    const file = newPage();
    const { report } = await toyTagger({ dev: tagged(16, 1), test: tagged(16, 2), report: file });
    const { texts } = await open(file);
    expect(await texts('nav a')).toEqual([
      'Training',
      'Test scores',
      'Dev scores',
      'Precision against recall',
      'Repeat this run',
    ]);
    expect(await texts('#curves svg text')).toContain('100');
    expect(await texts('figcaption b')).toEqual(['Training loss', 'Dev F1', 'Precision and recall']);
    expect((await texts('#measured p'))[0]).toContain(`Test F1 ${points(report.test.adapted.f1)}`);
    expect(readFileSync(file, 'utf8')).not.toMatch(/Monday|Friday/);
  });

  describe('of hostile text, labels, ids and file names', () => {
    const MARKUP = `"'><img src=x onerror=alert(1)></pre></style><script>alert(2)</script><!--&amp;`;
    const LABEL = '"><i/onclick=alert(3)>&lt;';
    let view, path;

    beforeAll(async () => {
      const lines = [`Ann ${MARKUP} met`, 'Ann \u202Eevil\u2066 \u001B[2J met', `Ann ${'x'.repeat(120)} met`];
      const rows = lines.map((text, index) => ({ id: `${MARKUP}\u202E${index}`, text }));
      const gold = rows.map((row) => ({ ...row, spans: [{ start: 0, end: 3, label: LABEL }] }));
      path = fileOf(`<img src=x> two  spaces.jsonl`, rows.map((row) => JSON.stringify(row)).join('\n'));
      // The source has learned to mark nothing, so that every sentence changes.
      const blank = rows.map((row) => ({ ...row, spans: [] }));
      const first = { text: 'June', spans: [{ start: 0, end: 4, label: LABEL }] };
      const { model } = await train({
        model: tinyModel('roberta-encoder'),
        data: [first, ...blank],
        ...LEARNING,
      });
      const file = newPage();
      const method = { name: 'auto', ...FITTING, labelledEpochs: 20 };
      await adapt({ model, data: path, labelled: gold, test: [first], method, report: file });
      // Without its policy, so that the escaping alone is tested.
      view = await open(file, { bypassCSP: true, viewport: { width: 360, height: 640 } });
      await view.page.locator('details').evaluateAll((all) => all.forEach((each) => (each.open = true)));
    });

    test('shows them as text', async () => {
      expect(await view.page.locator('script, img, [onclick], [onerror], [src]').count()).toBe(0);
      expect(view.events).toEqual([]);
      expect(await view.texts('#changes cite')).toContain(`${MARKUP}\\u202e0, line 1`);
      expect(await view.texts('#test .scores tbody th')).toContain(LABEL);
      const unlabelled = (await view.texts('#changes .quote')).map((text) => text.replaceAll(LABEL, ''));
      expect(unlabelled).toEqual(
        expect.arrayContaining([`Ann ${MARKUP} met`, 'Ann \\u202eevil\\u2066 \\u001b[2J met']),
      );
      expect((await view.texts('html'))[0]).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    });

    test('fits a phone', async () => {
      expect(await view.page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    });

    test('selects the whole command on a click, spaces and all', async () => {
      await view.page.click('#settings .command');
      const selected = await view.page.evaluate(() => getSelection().toString());
      expect(selected.trim()).toBe(await view.page.textContent('#settings .command'));
      expect(selected).toContain(`'${path}'`);
    });
  });
});
