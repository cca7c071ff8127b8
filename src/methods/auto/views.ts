// Other views of the same text, on which the source should give the same answer. Where it does not, and the other
// view is more like what it was trained on, that answer is the better teacher.
import { predictDocuments } from '../../model/predict.js';
import type { Predicted } from '../../pipeline/outputs.js';
import { argmax } from '../../pipeline/probabilities.js';
import { segmentsOf } from '../../pipeline/segments.js';
import { sum } from '../../pipeline/sequences.js';
import type { ClassifierPrediction, Document, Span } from '../../text/document.js';
import type { Run } from '../../training/run.js';
import { type Lesson, lessonOf } from '../corrections.js';
import { recase } from './recase.js';

/** A span is doubtful under this share of the source's mean score on this text. */
const DOUBT = 0.7;
/** Stand-ins for a target that say nothing themselves. */
const BLANKS = ['it', 'X'];
/** Cohen's κ from which two raters are said to agree moderately. */
const MODERATE_AGREEMENT = 0.5;

/** The source on each document's other view. Where that is the same text, it is not run again. */
async function predictViews({ source, control }: Run, rows: Predicted[], views: Document[]) {
  const differs = (view: Document, index: number) => view.text !== rows[index].document.text;
  const changed = views.filter(differs);
  const total = sum(changed.map(({ text }) => text.length));
  const found = new Map<Document, Predicted['prediction']>();
  for await (const { document, prediction } of predictDocuments(source, changed, {
    ...control,
    total,
    onWarning: () => undefined,
  })) {
    found.set(document, prediction);
  }
  return views.map((view, index) => found.get(view) ?? rows[index].prediction);
}

const spansOf = (prediction: Predicted['prediction']) => ('spans' in prediction ? prediction.spans : []);
const overlap = (one: Span, other: Span) => one.start < other.end && other.start < one.end;

/** Drops the source's doubtful spans, and adds those that it is sure of once each word has its usual letter case. */
export async function taggerLesson(run: Run, rows: Predicted[]): Promise<Lesson> {
  const texts = await recase(
    rows.map(({ document }) => document.text),
    run.source.reader,
  );
  const recased = await predictViews(
    run,
    rows,
    rows.map(({ document }, index) => ({ ...document, text: texts[index] })),
  );
  const scores = rows.flatMap(({ prediction }) => spansOf(prediction).map(({ score }) => score));
  const mean = scores.length === 0 ? 1 : sum(scores) / scores.length;
  const lesson: Lesson = new Map();
  let [dropped, added] = [0, 0];
  for (const [index, { document, prediction }] of rows.entries()) {
    const kept = spansOf(prediction).filter(({ score }) => score >= DOUBT * mean);
    const found = spansOf(recased[index]).filter(
      (span) => span.score >= mean && !kept.some((own) => overlap(own, span)),
    );
    dropped += spansOf(prediction).length - kept.length;
    added += found.length;
    lesson.set(document, { spans: [...kept, ...found].sort((a, b) => a.start - b.start) });
  }
  run.decide(
    `The source's mean score here is ${mean.toFixed(2)}. Of its ${scores.length} entities, the ${dropped} under ${(DOUBT * mean).toFixed(2)} ` +
      `were taken for mistakes, and ${added} were added that it finds once each word has its usual letter case.`,
  );
  return lesson;
}

function cohensKappa(one: string[], other: string[]): number {
  const shareOf = (labels: string[], label: string) =>
    labels.filter((own) => own === label).length / labels.length;
  const observed = one.filter((label, index) => label === other[index]).length / one.length;
  const chance = sum([...new Set(one)].map((label) => shareOf(one, label) * shareOf(other, label)));
  return chance === 1 ? 1 : (observed - chance) / (1 - chance);
}

/** Where a target's context decides its class, words that the source never met in the target can only mislead it. */
export async function classifierLesson(run: Run, rows: Predicted[]): Promise<Lesson> {
  const { reader, checkpoint } = run.source;
  if (!reader.needsTarget) {
    run.decide(
      'The inputs have no target, and no label-free signal is known to help such a classifier reliably.',
    );
    return lessonOf(rows);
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
      const totals = checkpoint.labels.map((label) =>
        sum(chosen.map((view) => (view[index] as ClassifierPrediction).scores[label])),
      );
      return checkpoint.labels[argmax(totals)];
    });
  const own = labelsBy(views.slice(0, 1));
  const kappa = cohensKappa(own, labelsBy(views.slice(1)));
  const measured = `With each target's own words blanked, the source agrees with itself at κ = ${kappa.toFixed(2)}`;
  if (kappa < MODERATE_AGREEMENT) {
    run.decide(`${measured}: its classes depend on those words, so that view was not used.`);
    return lessonOf(rows);
  }
  const labels = labelsBy(views);
  const changed = labels.filter((label, index) => label !== own[index]).length;
  run.decide(
    `${measured}: context decides its classes. The mean of the views changes ${changed} of ${rows.length} labels.`,
  );
  return new Map(rows.map(({ document }, index) => [document, { label: labels[index] }]));
}
