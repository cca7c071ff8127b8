// The terms that methods make their losses of. `acclimate/experimental` offers the same to other methods.
import type { Handle, Term } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { namesOf } from '../model/state.js';
import { withDocuments } from '../pipeline/blocks.js';
import { goldConstraints, type OpenSpan } from '../tasks/tagging/constraints.js';
import type { Predicted } from '../pipeline/outputs.js';
import { OUTSIDE } from '../tasks/tagging/rules.js';
import { totals } from '../team.js';
import type { Document, LabelledSpan } from '../text/document.js';
import type { Outputs } from '../workspace/corpus.js';
import { predictionsOn } from '../workspace/predictions.js';
import { type Run, withWeights } from '../training/run.js';

/** What is taken to be true of a document. With `complete: false` or no `label`, the rest is left open. */
export interface Labels {
  spans?: OpenSpan[] | undefined;
  complete?: boolean | undefined;
  label?: string | undefined;
}

/** Each document of the corpus, with what the model that the run starts from finds in it. */
export async function sourcePredictions(run: Run): Promise<Predicted[]> {
  const { scope, source, model, corpus } = run;
  const state = withWeights(source, model, source.network.temperature);
  return predictionsOn(scope, corpus, { state, outputs: [await run.sourceOutputs()] });
}

function checkLabels(run: Run, { spans = [], label }: Labels): void {
  const names = namesOf(run.source);
  const used = spans.flatMap((span) => span.alternatives ?? [span.label]).filter((name) => name !== OUTSIDE);
  if ([...used, label].every((name) => name === undefined || names.includes(name))) return;
  throw new AcclimateError(
    'INPUT_INVALID',
    `The method gave a label that the model lacks. Use one of: ${names.join(', ')}.`,
  );
}

/**
 * Trains on labels as if they were gold. A tagger's are a chart of one path, or of many where something is left
 * open. `exact` gathers the spans that fit the units.
 */
export async function labelTerm(
  run: Run,
  labelsOf: (document: Document) => Labels | undefined,
  exact?: Set<LabelledSpan>,
): Promise<Term> {
  const { scope, source, corpus, model } = run;
  const { temperature, scheme } = source.network;
  const blocks = withDocuments(corpus.blocks, (document) => {
    const { spans, complete, label } = labelsOf(document) ?? {};
    checkLabels(run, { spans, label });
    return { ...document, spans, complete, label };
  });
  if (source.spec.task === 'classification') {
    const classOf = (label: string | undefined) =>
      label === undefined ? -1 : source.spec.labels.indexOf(label);
    const classes = blocks.flatMap(({ parts, tokenized }) =>
      parts.flatMap(({ document }, part) =>
        Array<number>(tokenized.sequenceCounts[part]).fill(classOf(document.label)),
      ),
    );
    const labels = await scope.make('createClassLabels', {
      model,
      corpus: corpus.handle,
      classes: Int32Array.from(classes),
      temperature,
    });
    return { labels, weight: 1 };
  }
  const charts = await scope.make('createCharts', { scheme, temperature, store: corpus.resources.store });
  for (const block of blocks) {
    const constraints = goldConstraints(block, source.scheme, exact);
    await scope.call('constrainCharts', {
      charts,
      corpus: corpus.handle,
      sequences: block.sequences,
      constraints,
    });
  }
  return { charts, weight: 1 };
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
  { scope, corpus, source }: Run,
  outputs: Outputs,
  { hard = false, sharpen = false, threshold = 0 }: Teaching = {},
) {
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

/** The share of the corpus's units that have a target. */
export async function shareTaught(
  { scope, corpus }: Run,
  term: { labels: Handle<'labels'> },
): Promise<number> {
  const [taught] = await totals(corpus.resources.team, [await scope.call('countTaught', term)]);
  return taught / corpus.size.units;
}

/** Cross-entropy to a moving average of the student, of which `smoothing` stays at each step. */
export async function meanTeacherTerm(
  { scope, model, source, corpus, depth }: Run,
  smoothing: number,
): Promise<Term> {
  const { temperature } = source.network;
  const teacher = await scope.make('createMeanTeacher', {
    model,
    frozenDepth: depth,
    cache: corpus.cache,
    smoothing,
    temperature,
  });
  return { teacher, weight: 1 };
}
