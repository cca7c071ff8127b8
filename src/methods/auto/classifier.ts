// A classifier's corrected labels: the mean of what it says of an input and of the same input with its target blanked.
import { argmax, sum } from '../../numbers.js';
import type { Reader } from '../../pipeline/blocks.js';
import { segmentsOf } from '../../pipeline/segments.js';
import { cohensKappa } from '../../scoring/kappa.js';
import type { ClassifierPrediction, Document, Predicted, Prediction } from '../../text/document.js';
import type { Run } from '../../training/run.js';
import { type Corrected, uncorrected } from '../corrections.js';
import { firstLook, View } from './views.js';

/** Stand-ins for a target that say nothing themselves. */
const BLANKS = ['it', 'X'];
/** The view is used only if Cohen's κ is above this by two standard errors. */
const MODERATE_AGREEMENT = 0.5;

function blanked({ document }: Predicted, blank: string, reader: Reader): Document {
  const [{ text, focus = { start: 0, end: 0 } }] = segmentsOf(document, reader);
  const marked = `${reader.markers[0]} ${blank} ${reader.markers[1]}`;
  return {
    ...document,
    target: undefined,
    text: text.slice(0, focus.start) + marked + text.slice(focus.end),
  };
}

/** Where a target's context decides its class, words that the source never met in the target can only mislead it. */
export async function classifierCorrections(
  run: Run,
  rows: Predicted[],
  shortcuts: boolean,
): Promise<Corrected> {
  const { reader, spec } = run.source;
  if (!reader.needsTarget) {
    run.decide(
      'The inputs have no target, and no label-free signal is known to help such a classifier reliably.',
    );
    return uncorrected(rows);
  }
  const [first, second] = BLANKS.map(
    (blank) =>
      new View(
        run,
        rows,
        rows.map((row) => blanked(row, blank, reader)),
      ),
  );
  const totalsOf = (views: Prediction[]) =>
    spec.labels.map((label) => sum(views.map((view) => (view as ClassifierPrediction).scores[label])));
  const labelOf = (views: Prediction[]) => spec.labels[argmax(totalsOf(views))];
  /** Whether one more view could not change the class. */
  function isSettled(views: Prediction[]): boolean {
    const [best, next] = totalsOf(views).sort((a, b) => b - a);
    return best - next > 1;
  }

  /** For each of these rows, the source's answer and then those of the views. */
  async function viewsOf(indices: number[]) {
    const all = (await first.of(indices)).map((view, at) => [rows[indices[at]].prediction, view]);
    const open = [...all.keys()].filter((at) => !shortcuts || !isSettled(all[at]));
    for (const [index, view] of (await second.of(open.map((at) => indices[at]))).entries())
      all[open[index]].push(view);
    const own = all.map((views) => labelOf(views.slice(0, 1)));
    const { kappa, standardError } = cohensKappa(
      own,
      all.map((views) => labelOf(views.slice(1))),
    );
    return { labels: all.map(labelOf), own, kappa, margin: 2 * standardError };
  }

  const some = firstLook(rows, shortcuts);
  const look = some && (await viewsOf(some));
  const { labels, own, kappa, margin } =
    look && look.kappa + look.margin < MODERATE_AGREEMENT ? look : await viewsOf([...rows.keys()]);
  const measured = `With each target's own words blanked, the source agrees with itself at κ = ${kappa.toFixed(2)} ± ${margin.toFixed(2)}`;
  if (kappa - margin < MODERATE_AGREEMENT) {
    run.decide(`${measured}: its classes may depend on those words, so that view was not used.`);
    return uncorrected(rows);
  }
  const changed = labels.filter((label, index) => label !== own[index]).length;
  run.decide(
    `${measured}: context decides its classes. The mean of the views changes ${changed} of ${rows.length} labels.`,
  );
  return new Map(rows.map(({ document }, index) => [document, { label: labels[index] }]));
}
