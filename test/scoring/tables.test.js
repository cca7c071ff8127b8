import { describeMetrics } from '../../dist/cli/metrics.js';
import { scoresSection } from '../../dist/report/sections/scores.js';
import { score } from '../../dist/index.js';

const gold = ['a', 'b'].map((label) => ({ text: 'x', label }));
const predictions = [{ label: 'a' }, { label: 'a' }];

test('tables show no precision for a label that is never predicted, and the figures keep it', async () => {
  const metrics = await score({ predictions, gold });
  expect([metrics.byLabel.b.precision, metrics.precision]).toEqual([1, 0.75]);
  expect(describeMetrics(metrics)).toMatch(
    /^a +50\.0% +100\.0% .*\nb +- +0\.0% .*\n\nmean of the classes +- +50\.0%/m,
  );
  expect(describeMetrics(await score({ predictions, gold, positive: 'a' }))).toMatch(
    /^positive \(a\) +50\.0%/m,
  );
  expect(describeMetrics(await score({ predictions, gold, positive: 'b' }))).toMatch(
    /^positive \(b\) +- +0\.0%/m,
  );
  const cells = scoresSection({ task: 'classification', dev: metrics }, 'dev').body.source.replace(
    /(<[^>]*>|\s)+/g,
    ' ',
  );
  expect(cells).toContain('a 1 2 50.0 100.0 66.7 b 1 0 – 0.0 0.0');
});
