// A tagger's gold is a chart of one path, or of many where something is left open.
import type { Term } from '../../engine/index.js';
import type { Warn } from '../../errors.js';
import { documentsIn, readBlocks } from '../../pipeline/blocks.js';
import type { UnitKind } from '../../pipeline/sequences.js';
import type { Document, LabelledSpan } from '../../text/document.js';
import { namesIn, OUTSIDE } from '../../text/labels.js';
import type { Labeller, StoredBlock, TermContext } from '../task.js';
import { goldConstraints } from './constraints.js';
import { UNSCORED_TYPE } from './scorer.js';

/** Pieces, if words would miss more than one gold span in a hundred that pieces fit. */
export async function unitsFor({ reader, scheme }: Labeller, documents: Document[]): Promise<UnitKind> {
  const fitting = { words: new Set<LabelledSpan>(), pieces: new Set<LabelledSpan>() };
  for (const units of ['words', 'pieces'] as const) {
    for await (const block of readBlocks(documents, { ...reader, units }))
      goldConstraints(block, scheme, fitting[units]);
  }
  return fitting.words.size < 0.99 * fitting.pieces.size ? 'pieces' : 'words';
}

/** `exact` gathers the spans that fit the units. */
export async function chartsOf(
  { scope, corpus, store, network, scheme }: TermContext,
  blocks: StoredBlock[],
  exact?: Set<LabelledSpan>,
) {
  const charts = await scope.make('createCharts', { ...network, store });
  // A type that nothing shows and nothing rules out could take over all that is unmarked.
  const shown = new Set(documentsIn(blocks).flatMap(namesIn));
  const open = scheme.types.filter((type) => shown.has(type));
  for (const block of blocks) {
    const constraints = goldConstraints(block, scheme, exact, open);
    await scope.call('constrainCharts', { charts, corpus, sequences: block.sequences, constraints });
  }
  return charts;
}

export async function spanTerm(context: TermContext, blocks: StoredBlock[]): Promise<Term> {
  const exact = new Set<LabelledSpan>();
  const charts = await chartsOf(context, blocks, exact);
  const spans = documentsIn(blocks)
    .flatMap((document) => document.spans ?? [])
    .filter(({ label }) => label !== OUTSIDE);
  const inexact = spans.filter((span) => !exact.has(span)).length;
  if (inexact > 0) {
    context.warn?.(
      `${inexact} of ${spans.length} gold spans cannot be tagged as they are. One that ends inside a unit was widened, ` +
        'one with a gap was split, and of two that overlap the longer was kept.',
    );
  }
  return { charts, weight: 1 };
}

export function withoutEvents(
  gold: Document[],
  known: readonly string[],
  _: boolean,
  warn: Warn,
): Document[] {
  if (known.includes(UNSCORED_TYPE)) return gold;
  let events = 0;
  const kept = gold.map(({ spans: all = [], ...document }) => {
    const spans = all.filter(({ label }) => document.origin.format !== 'anafora' || label !== UNSCORED_TYPE);
    events += all.length - spans.length;
    return { ...document, spans };
  });
  if (events > 0)
    warn(
      `${events} gold entities of the type ${UNSCORED_TYPE} were left out, as in the time task. To learn them, rename them with --label-map.`,
    );
  return kept;
}
