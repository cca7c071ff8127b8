// What becomes of the source's own labels when the user wants others.
import type { ModelState } from '../model/state.js';
import { documentsIn } from '../pipeline/blocks.js';
import { listLabels } from '../scoring/index.js';
import type { Document, Predicted } from '../text/document.js';
import { answersIn, keptIn, type Labels, namesIn, OUTSIDE } from '../text/labels.js';
import { predictIn } from '../training/passes.js';
import type { Run } from '../training/run.js';
import type { Workspace } from '../workspace/workspace.js';

const namesOf = (documents: readonly Document[]) =>
  documents.flatMap(namesIn).filter((name) => name !== OUTSIDE);

export const taughtIn = ({ known }: Workspace) => [
  ...(known.labelled ?? known.trained ?? []),
  ...(known.taught?.documents ?? []),
];

/** Whether most of what is to be learned has names that the source lacks. */
export function isRelabelled(workspace: Workspace): boolean {
  const added = new Set(workspace.changes.added);
  const given = namesOf(taughtIn(workspace));
  return added.size > 0 && 2 * given.filter((name) => added.has(name)).length >= given.length;
}

/** With fewer findings than this, a label that the gold lacks may just be rare. */
const TELLING = 5;
/** Gold that marks more than this share of the source's findings, under any name, replaces its labels. */
const REPLACING = 0.25;

/** The source's labels that the user still wants, and of which the gold says nothing. */
function passedOver(
  { source, workspace }: Run,
  rows: Predicted[],
  absent: string[],
  allAbsent: boolean,
): string[] {
  const count = (labels: Labels) => answersIn(labels).length;
  const found = rows.flatMap(({ prediction }) => namesIn(prediction));
  if (workspace.known.labelSet)
    return absent.filter((name) => allAbsent || found.filter((each) => each === name).length >= TELLING);
  let unmarked = 0;
  for (const { document, prediction } of rows)
    unmarked += count(source.task.filled(document, prediction)) - count(document);
  return allAbsent && source.reader.units && unmarked >= (1 - REPLACING) * found.length ? absent : [];
}

/** Of the unlabelled text, from which examples of old classes are taken. */
const MOST_SEARCHED = 500;

/** For each class, the inputs of which the source is surest, and as many as a class of the gold has. */
async function examplesOf(run: Run, original: ModelState, classes: string[], gold: Document[]) {
  const count = Math.ceil(gold.length / new Set(namesOf(gold)).size);
  const known = new Set(gold.map(({ text }) => text));
  const text = documentsIn(run.workspace.corpus.blocks).filter((document) => !known.has(document.text));
  const stride = Math.ceil(text.length / MOST_SEARCHED);
  const rows = await predictIn(
    run,
    original,
    text.filter((_, index) => index % stride === 0),
  );
  return classes.flatMap((label) =>
    rows
      .flatMap(({ document, prediction }) =>
        'score' in prediction && prediction.label === label ? [{ document, score: prediction.score }] : [],
      )
      .sort((a, b) => b.score - a.score)
      .slice(0, count)
      .map(({ document }) => ({ ...document, label })),
  );
}

/**
 * Gold for a new label often leaves the old ones unmarked, and training on it would wipe them out. So the source
 * marks them. Rows that say what they cover leave no doubt about which. It gives `gold` itself where nothing is added.
 */
export async function withOldLabels(run: Run, gold: Document[]): Promise<Document[]> {
  const { source, workspace, decide } = run;
  const { original, labelSet } = workspace.known;
  const stated = gold.every(({ covers }) => covers);
  if (!original || (!stated && workspace.changes.added.length === 0)) return gold;
  const given = new Set(namesOf(gold));
  const kept = original.names.filter((name) => source.names.includes(name));
  const isChecked = (name: string) => gold.some(({ covers }) => covers?.includes(name));
  const absent = kept.filter((name) => !given.has(name) && !isChecked(name));
  const allAbsent = absent.length === kept.length;
  if (absent.length === 0 || !(stated || labelSet || allAbsent)) return gold;
  const say = (names: string[]) =>
    decide(
      `The labels have no ${listLabels(names)}, so the source's own ${source.task.words.answers[1]} stood in.`,
    );
  if (source.task.exclusive) {
    const examples = labelSet ? await examplesOf(run, original, absent, gold) : [];
    if (examples.length > 0) say([...new Set(namesOf(examples))]);
    return examples.length > 0 ? [...gold, ...examples] : gold;
  }
  const rows = await predictIn(run, original, gold);
  const filling = stated ? absent : passedOver(run, rows, absent, allAbsent);
  if (filling.length === 0) return gold;
  say(filling);
  return rows.map(({ document, prediction }) => ({
    ...document,
    ...source.task.filled(
      document,
      keptIn(prediction, (name) => filling.includes(name)),
    ),
  }));
}
