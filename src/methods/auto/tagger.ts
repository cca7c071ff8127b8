// A tagger's corrected labels: its own spans without the doubtful ones, and with those that letter case hid from it.
import { sum } from '../../numbers.js';
import type { Predicted, Span } from '../../text/document.js';
import type { Run } from '../../training/run.js';
import { type Corrected, uncorrected } from '../corrections.js';
import { recase } from './recase.js';
import { predictViews } from './views.js';

/** A span is doubtful under this share of the source's mean score on this text, and sure from the mean up. */
const DOUBT = 0.7;
/** Corrections to a smaller share of the entities gain less than F1 varies. They are made only along with hints. */
const WORTH_TRAINING = 0.15;

const spansOf = (prediction: Predicted['prediction']) => ('spans' in prediction ? prediction.spans : []);
const overlap = (one: Span, other: Span) => one.start < other.end && other.start < one.end;
const formOf = ({ label, text }: Span) => `${label} ${text.toLowerCase()}`;

export async function taggerCorrections(run: Run, rows: Predicted[]): Promise<Corrected> {
  const texts = await recase(
    rows.map(({ document }) => document.text),
    run.source.reader,
  );
  const recased = await predictViews(
    run,
    rows,
    rows.map(({ document }, index) => ({ ...document, text: texts[index] })),
  );
  const all = rows.flatMap(({ prediction }) => spansOf(prediction));
  const mean = all.length === 0 ? 1 : sum(all.map(({ score }) => score)) / all.length;
  const isSure = ({ score }: Span) => score >= mean;
  // Of words that it is sure of elsewhere, a low score mostly means that two types compete.
  const vouchedFor = new Set(all.filter(isSure).map(formOf));

  const corrected: Corrected = new Map();
  let [dropped, added] = [0, 0];
  for (const [index, { document, prediction }] of rows.entries()) {
    const kept = spansOf(prediction).filter(
      (span) => span.score >= DOUBT * mean || vouchedFor.has(formOf(span)),
    );
    const found = spansOf(recased[index]).filter(
      (span) => isSure(span) && !kept.some((own) => overlap(own, span)),
    );
    dropped += spansOf(prediction).length - kept.length;
    added += found.length;
    corrected.set(document, { spans: [...kept, ...found].sort((a, b) => a.start - b.start) });
  }
  run.decide(
    `The source's mean score here is ${mean.toFixed(2)}. Of its ${all.length} entities, ${dropped} under ` +
      `${(DOUBT * mean).toFixed(2)} look like mistakes, and it finds ${added} more once each word has its usual ` +
      'letter case.',
  );
  if (run.workspace.hints ?? dropped + added >= WORTH_TRAINING * all.length) return corrected;
  run.decide(`That is under ${100 * WORTH_TRAINING}%, too few to gain by, so they were left as they are.`);
  return uncorrected(rows);
}
