// Other views of the same text, on which the source should give the same answer. Where it does not, and the other
// view is more like what it was trained on, that answer is the better teacher.
import { predictAll } from '../../model/predict.js';
import { sum } from '../../numbers.js';
import type { Document, Predicted } from '../../text/document.js';
import type { Run } from '../../training/run.js';

/** The source on each document's other view. Where that is the same text, it is not run again. */
export async function predictViews({ source, corpus, workspace }: Run, rows: Predicted[], views: Document[]) {
  const differs = (view: Document, index: number) => view.text !== rows[index].document.text;
  const changed = views.filter(differs);
  const total = sum(changed.map(({ text }) => text.length));
  const predicted = await predictAll(source, changed, {
    ...workspace.control,
    total,
    team: corpus.resources.team,
  });
  const found = new Map(predicted.map(({ document, prediction }) => [document, prediction]));
  return views.map((view, index) => found.get(view) ?? rows[index].prediction);
}
