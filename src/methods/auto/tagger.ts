// A tagger's corrected labels: its own spans without the doubtful ones, and with those that letter case hid from it.
import { sum } from '../../numbers.js';
import type { Predicted, Span } from '../../text/document.js';
import type { Run } from '../../training/run.js';
import { type Corrected, uncorrected } from '../corrections.js';
import { recase } from './recase.js';
import { firstLook, View } from './views.js';

/** A span is doubtful under this share of the source's mean score on this text, and sure from the mean up. */
const DOUBT = 0.7;
/** Corrections to a smaller share of the entities gain less than F1 varies. They are made only along with hints. */
const WORTH_TRAINING = 0.15;

const spansOf = (prediction: Predicted['prediction']) => ('spans' in prediction ? prediction.spans : []);
const overlap = (one: Span, other: Span) => one.start < other.end && other.start < one.end;
const formOf = ({ label, text }: Span) => `${label} ${text.toLowerCase()}`;

export async function taggerCorrections(run: Run, rows: Predicted[], shortcuts: boolean): Promise<Corrected> {
  const texts = await recase(
    rows.map(({ document }) => document.text),
    run.source.reader,
  );
  const recased = new View(
    run,
    rows,
    rows.map(({ document }, index) => ({ ...document, text: texts[index] })),
  );
  const all = rows.flatMap(({ prediction }) => spansOf(prediction));
  const mean = all.length === 0 ? 1 : sum(all.map(({ score }) => score)) / all.length;
  const isSure = ({ score }: Span) => score >= mean;
  // Of words that it is sure of elsewhere, a low score mostly means that two types compete.
  const vouchedFor = new Set(all.filter(isSure).map(formOf));
  const kept = rows.map(({ prediction }) =>
    spansOf(prediction).filter((span) => span.score >= DOUBT * mean || vouchedFor.has(formOf(span))),
  );
  const hiddenIn = async (indices: number[]) =>
    (await recased.of(indices)).map((view, at) =>
      spansOf(view).filter((span) => isSure(span) && !kept[indices[at]].some((own) => overlap(own, span))),
    );

  const dropped = all.length - kept.flat().length;
  function isWorthIt(added: number, said = String(added)): boolean {
    run.decide(
      `The source's mean score here is ${mean.toFixed(2)}. Of its ${all.length} entities, ${dropped} under ` +
        `${(DOUBT * mean).toFixed(2)} look like mistakes, and it finds ${said} more once each word has its usual ` +
        'letter case.',
    );
    if (run.workspace.hints ?? dropped + added >= WORTH_TRAINING * all.length) return true;
    run.decide(`That is under ${100 * WORTH_TRAINING}%, too few to gain by, so they were left as they are.`);
    return false;
  }

  const some = firstLook(rows, shortcuts);
  if (some) {
    const [seen, scale] = [(await hiddenIn(some)).flat().length, rows.length / some.length];
    // A count is seldom more than two deviations under its mean.
    const most = scale * (Math.sqrt(seen + 1) + 1) ** 2;
    const isHopeless = !run.workspace.hints && dropped + most < WORTH_TRAINING * all.length;
    if (isHopeless && !isWorthIt(most, `about ${Math.round(scale * seen)}`)) return uncorrected(rows);
  }
  const found = await hiddenIn([...rows.keys()]);
  if (!isWorthIt(found.flat().length)) return uncorrected(rows);
  return new Map(
    rows.map(({ document }, at) => [
      document,
      { spans: [...kept[at], ...found[at]].sort((a, b) => a.start - b.start) },
    ]),
  );
}
