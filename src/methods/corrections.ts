// Training on a model's own predictions, corrected: by hints, or by `auto`'s other views of the text.
import type { Predicted } from '../pipeline/outputs.js';
import type { Hint, Hints } from '../tasks/hints.js';
import { OUTSIDE } from '../tasks/tagging/rules.js';
import { segmentsOf } from '../pipeline/segments.js';
import type { Document } from '../text/document.js';
import { fit } from '../training/fit.js';
import type { Judge } from '../training/judges.js';
import { predictionsOn } from '../workspace/predictions.js';
import { type Fitted, type Run, withWeights } from '../training/run.js';
import type { FitSettings } from '../training/settings.js';
import { labelTerm, type Labels } from './terms.js';

export type Lesson = Map<Document, Labels>;

export function lessonOf(rows: Predicted[]): Lesson {
  return new Map(
    rows.map(({ document, prediction }) => [
      document,
      'spans' in prediction ? { spans: prediction.spans } : { label: prediction.label },
    ]),
  );
}

/** Lays the hints over a lesson, in place. */
export function applyHints(run: Run, hints: Hints, rows: Predicted[], lesson: Lesson) {
  const matched = new Set<Hint>();
  let matches = 0;
  const onMatch = (hint: Hint) => {
    matched.add(hint);
    matches++;
  };
  for (const { document, prediction } of rows) {
    const { spans = [], label = '' } = lesson.get(document) ?? {};
    if ('spans' in prediction) {
      lesson.set(document, { spans: hints.correct(document.text, spans, onMatch) });
      continue;
    }
    const [segment] = segmentsOf(document, run.source.reader);
    const cue = hints.cueFor(segment);
    if (!cue) continue;
    onMatch(cue);
    const allowed = cue.labels
      .filter((name) => name in prediction.scores)
      .sort((a, b) => prediction.scores[b] - prediction.scores[a]);
    if (!cue.labels.includes(OUTSIDE) && !allowed.includes(label))
      lesson.set(document, { label: allowed[0] });
  }
  // For a classifier, a phrase that is labelled O only hides the cues inside it.
  const teaches = ({ labels }: Hint) =>
    run.source.spec.task === 'tagging' || labels.some((label) => label !== OUTSIDE);
  const unmatched = [...hints.all].filter((hint) => teaches(hint) && !matched.has(hint)).length;
  if (unmatched > 0) {
    run.warn(
      `${unmatched} of ${hints.all.size} hints match nothing in the text that was trained on, and so taught nothing.`,
    );
  }
  return { phrases: hints.all.size, matched: matched.size, matches };
}

/** How many labels of the lesson there are, and how many predictions; of those, how many agree. */
function tally(rows: Predicted[], lesson: Lesson) {
  const counts = { taught: 0, predicted: 0, agreeing: 0 };
  for (const { document, prediction } of rows) {
    const { spans = [], label } = lesson.get(document) ?? {};
    if ('label' in prediction) {
      counts.taught++;
      counts.predicted++;
      counts.agreeing += Number(prediction.label === label);
      continue;
    }
    const predicted = new Map(prediction.spans.map((span) => [`${span.start}:${span.end}`, span.label]));
    counts.predicted += predicted.size;
    for (const span of spans) {
      const allowed = span.alternatives ?? [span.label];
      const found = predicted.get(`${span.start}:${span.end}`);
      const agrees = found !== undefined && allowed.includes(found);
      counts.agreeing += Number(agrees);
      counts.taught += Number(agrees || !allowed.includes(OUTSIDE));
    }
  }
  return counts;
}

/** The F1 of predictions against a lesson, which is 1 if they already obey it. */
export function agreement(rows: Predicted[], lesson: Lesson): number {
  const { taught, predicted, agreeing } = tally(rows, lesson);
  return taught + predicted === 0 ? 1 : (2 * agreeing) / (taught + predicted);
}

/** Keeps the epoch that agrees best with the lesson, or the start if training only strayed from it. */
function lessonJudge({ scope, source, corpus }: Run, lesson: Lesson): Judge {
  return {
    failure: 'came closer to the corrected labels than the model that it started from',
    async weigh({ model, temperature, outputs }) {
      const state = withWeights(source, model, temperature);
      const rows = await predictionsOn(scope, corpus, { state, outputs: [await outputs()] });
      const signal = agreement(rows, lesson);
      return { merit: signal, signal };
    },
  };
}

export async function unchanged({ scope, model, source }: Run): Promise<Fitted> {
  const copy = await scope.make('copyModel', { model });
  return {
    model: copy,
    outputs: undefined,
    temperature: source.network.temperature,
    epochs: [],
    keptEpoch: 0,
    lossSeconds: 0,
  };
}

/** `rows` are the predictions of the model that the run starts from. */
export async function fitLesson(
  run: Run,
  settings: FitSettings,
  rows: Predicted[],
  lesson: Lesson,
): Promise<Fitted> {
  if (agreement(rows, lesson) === 1) return unchanged(run);
  const term = await labelTerm(run, (document) => lesson.get(document));
  return fit(run, settings, { terms: () => [term], judge: lessonJudge(run, lesson) });
}
