// A classifier's corrected labels: the mean of what it says of an input and of the same input with its target blanked.
import { argmax, sum } from '../../numbers.js';
import { segmentsOf } from '../../pipeline/segments.js';
import { cohensKappa } from '../../scoring/kappa.js';
import type { ClassifierPrediction, Document, Predicted } from '../../text/document.js';
import type { Run } from '../../training/run.js';
import { type Corrected, uncorrected } from '../corrections.js';
import { predictViews } from './views.js';

/** Stand-ins for a target that say nothing themselves. */
const BLANKS = ['it', 'X'];
/** The view is used only if Cohen's κ is above this by two standard errors. */
const MODERATE_AGREEMENT = 0.5;

/** Where a target's context decides its class, words that the source never met in the target can only mislead it. */
export async function classifierCorrections(run: Run, rows: Predicted[]): Promise<Corrected> {
  const { reader, spec } = run.source;
  if (!reader.needsTarget) {
    run.decide(
      'The inputs have no target, and no label-free signal is known to help such a classifier reliably.',
    );
    return uncorrected(rows);
  }
  const views = [rows.map(({ prediction }) => prediction)];
  for (const blank of BLANKS) {
    const blanked = rows.map(({ document }): Document => {
      const [{ text, focus = { start: 0, end: 0 } }] = segmentsOf(document, reader);
      const marked = `${reader.markers[0]} ${blank} ${reader.markers[1]}`;
      return {
        ...document,
        target: undefined,
        text: text.slice(0, focus.start) + marked + text.slice(focus.end),
      };
    });
    views.push(await predictViews(run, rows, blanked));
  }
  const labelsBy = (chosen: typeof views) =>
    rows.map((_, index) => {
      const totals = spec.labels.map((label) =>
        sum(chosen.map((view) => (view[index] as ClassifierPrediction).scores[label])),
      );
      return spec.labels[argmax(totals)];
    });
  const own = labelsBy(views.slice(0, 1));
  const { kappa, standardError } = cohensKappa(own, labelsBy(views.slice(1)));
  const measured = `With each target's own words blanked, the source agrees with itself at κ = ${kappa.toFixed(2)} ± ${(2 * standardError).toFixed(2)}`;
  if (kappa - 2 * standardError < MODERATE_AGREEMENT) {
    run.decide(`${measured}: its classes may depend on those words, so that view was not used.`);
    return uncorrected(rows);
  }
  const labels = labelsBy(views);
  const changed = labels.filter((label, index) => label !== own[index]).length;
  run.decide(
    `${measured}: context decides its classes. The mean of the views changes ${changed} of ${rows.length} labels.`,
  );
  return new Map(rows.map(({ document }, index) => [document, { label: labels[index] }]));
}
