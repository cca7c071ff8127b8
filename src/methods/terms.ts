// The terms that methods make their losses of. `acclimate/experimental` offers the same to other methods.
import type { Handle, Term } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { weightsOf } from '../model/state.js';
import { withDocuments } from '../pipeline/blocks.js';
import type { TermContext } from '../tasks/task.js';
import { totals } from '../team.js';
import type { Document, Predicted } from '../text/document.js';
import { answersIn, type Labels, OUTSIDE } from '../text/labels.js';
import type { Run } from '../training/run.js';
import type { Corpus, Outputs } from '../workspace/corpus.js';
import { predictionsOn } from '../workspace/predictions.js';

/** Each document of the corpus, with what the model that the run starts from finds in it. */
export async function sourcePredictions(run: Run): Promise<Predicted[]> {
  const { scope, source, corpus, sourceOutputs } = run;
  return predictionsOn(scope, corpus, { state: source, outputs: [await sourceOutputs()] });
}

/** @internal */
export function termContext({ scope, source }: Pick<Run, 'scope' | 'source'>, corpus: Corpus): TermContext {
  return {
    ...source,
    scope,
    model: weightsOf(source),
    corpus: corpus.handle,
    sequences: corpus.lengths.count,
    store: corpus.resources.store,
  };
}

/** Trains on labels as if they were gold. A document for which `labelsOf` gives nothing teaches nothing. */
export function labelTerm(run: Run, labelsOf: (document: Document) => Labels | undefined): Promise<Term> {
  const { task, names } = run.source;
  const known = new Set([...names, OUTSIDE]);
  const blocks = withDocuments(run.corpus.blocks, (document) => {
    const { spans, label, labels, complete } = task.labelsOf(labelsOf(document) ?? {}) ?? {};
    const used = answersIn({ spans, label, labels }).flatMap((answer) => answer.alternatives ?? answer.label);
    if (used.every((name) => (spans ? known.has(name) : names.includes(name))))
      return { ...document, spans, label, labels, complete };
    throw new AcclimateError(
      'INPUT_INVALID',
      `The method gave a label that the model lacks. Use one of: ${names.join(', ')}.`,
    );
  });
  return task.term(termContext(run, run.corpus), blocks);
}

export interface Teaching {
  /** All of the probability goes to the likeliest label. */
  hard?: boolean;
  /** s ∝ p² / f, where f is the class's summed probability over the data. */
  sharpen?: boolean;
  /** A unit is trained on only if its likeliest label is likelier than this. */
  threshold?: number;
}

/** Cross-entropy to a teacher's output on the corpus. */
export async function softLabelTerm(
  run: Run,
  outputs: Outputs,
  { hard = false, sharpen = false, threshold = 0 }: Teaching = {},
) {
  const { scope, corpus, source } = run;
  const { temperature } = source.network;
  const labels = await scope.make('createSoftLabels', {
    ...corpus.own,
    outputs,
    temperature,
    hard,
    sharpen,
    threshold,
  });
  return { labels, weight: 1 };
}

/** The share of the corpus's units that have a target. @internal */
export async function shareTaught(
  { scope, corpus }: Run,
  term: { labels: Handle<'labels'> },
): Promise<number> {
  const [taught] = await totals(corpus.resources.team, [await scope.call('countTaught', term)]);
  return taught / corpus.size.units;
}

/** Cross-entropy to a moving average of the student, of which `smoothing` stays at each step. */
export async function meanTeacherTerm(run: Run, smoothing: number): Promise<Term> {
  const { scope, source, corpus, stage } = run;
  const { temperature } = source.network;
  const teacher = await scope.make('createMeanTeacher', {
    model: weightsOf(source),
    frozenDepth: stage.depth,
    cache: corpus.cache,
    smoothing,
    temperature,
  });
  return { teacher, weight: 1 };
}
