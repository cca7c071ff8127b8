import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pageOf } from '../../dist/report/page.js';
import { scratch, toyTagger, train } from '../api/support.js';
import { tagged } from '../support/toy.js';
import { inChromium, open } from './browser.js';

const newPage = () => join(scratch(), 'report.html');
const points = (rate) => (100 * rate).toFixed(1);

inChromium('the page of a run with labels and no test set', () => {
  const data = tagged(60, 1);
  const slipped = data[7];
  slipped.spans[0].label = slipped.spans[0].label === 'PER' ? 'Day-Of-Week' : 'PER';
  slipped.id = '<img src=x>';
  let report, view;

  beforeAll(async () => {
    const [{ model }, file] = [await toyTagger({ folds: 0 }), newPage()];
    ({ report } = await train({ model, data, epochs: 1, report: file }));
    view = await open(file);
  });

  test('has the curve, quotes the slip as text, and sets precision against recall', async () => {
    const { crossValidation, tradeoff } = report;
    expect((await view.texts('#measured p'))[0]).toContain(`→ ${points(crossValidation.adapted.f1)}`);
    expect(await view.rows('#cross-validation .plots')).toEqual(
      crossValidation.curve.map(({ sentences, f1 }) => [String(sentences), points(f1)]),
    );
    const { start, end, label } = slipped.spans[0];
    expect(await view.texts('.slips mark.before')).toEqual([slipped.text.slice(start, end) + label]);
    expect(await view.texts('.slips cite bdi')).toEqual([slipped.id]);
    expect((await view.rows('#tradeoff')).map((row) => row[3])).toEqual(
      tradeoff.points.map(({ recall }) => points(recall)),
    );
    expect([(await view.texts('footer'))[0], view.events]).toEqual([
      expect.stringContaining('quotes your text'),
      [],
    ]);
  });

  test("shows a teacher's scores by label, or says that it is unchecked", async () => {
    const score = report.crossValidation.source;
    const counts = {
      kind: 'url',
      name: 'qwen',
      answers: 30,
      unplaced: 2,
      unknownLabels: 0,
      failed: 1,
      used: true,
    };
    async function viewWith(more) {
      const [file, call] = [newPage(), { command: 'adapt', options: {} }];
      writeFileSync(
        file,
        await pageOf({ report: { ...report, teacher: { ...counts, ...more } }, call, slips: [] }),
      );
      return open(file);
    }
    const [checked, unchecked] = [
      await viewWith({ checked: 'directly', score }),
      await viewWith({ checked: false }),
    ];
    expect((await checked.rows('#teacher')).find(([label]) => label === 'PER').at(-1)).toBe(
      points(score.byLabel.PER.f1),
    );
    expect(await unchecked.texts('#teacher p')).toEqual([
      'qwen: 30 answers; 2 phrases not found in the text; 1 failed.',
      expect.stringMatching(/^The teacher is unchecked/),
    ]);
  });
});
