// Building charts from the source's output, and describing them (PTST, Table 2).
import type { Handle } from '../engine/index.js';
import { goldConstraints } from '../pipeline/constraints.js';
import { OUTSIDE } from '../pipeline/rules.js';
import { sum } from '../pipeline/sequences.js';
import { startStage } from '../progress.js';
import type { Corpus, Outputs } from '../training/corpus.js';
import type { GoldSet } from '../training/gold-set.js';
import type { ChartReport } from '../training/report.js';
import type { Run } from '../training/run.js';

export interface Charting {
  temperature: number;
  threshold: number;
}

function emptyCharts({ session, source }: Run, temperature: number): Promise<Handle<'charts'>> {
  return session.make('createCharts', { scheme: source.network.scheme, temperature });
}

/** A chart for every sequence of a corpus. `described` are those that the report is of. */
export async function buildCharts(
  run: Run,
  corpus: Corpus,
  outputs: Outputs,
  { temperature, threshold }: Charting,
  described: Int32Array,
) {
  const charts = await emptyCharts(run, temperature);
  const advance = startStage(run.control, 'chart', corpus.size.tokens);
  const logPaths = new Float64Array(corpus.tokenCounts.length);
  const [pairs, moves] = [new Int32Array(logPaths.length), new Int32Array(logPaths.length)];
  for (const [index, { sequences, unitCounts, tokens }] of corpus.chunks.entries()) {
    const sizes = await run.session.call('buildCharts', {
      charts,
      model: run.model,
      logits: outputs[index],
      threshold,
    });
    sequences.forEach((sequence, at) => {
      logPaths[sequence] = sizes.logPaths[at];
      pairs[sequence] = sizes.pairs[at];
      moves[sequence] = unitCounts[at] - 1;
    });
    advance(tokens);
  }
  const sorted = Float64Array.from(described, (sequence) => logPaths[sequence] / Math.LN10).sort();
  const total = (column: Int32Array) => sum(described.map((sequence) => column[sequence]));
  const report: ChartReport = {
    medianLog10Paths: (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2,
    singlePathShare: sorted.filter((log10) => log10 < 0.1).length / sorted.length,
    meanPairs: total(pairs) / Math.max(1, total(moves)),
  };
  return { charts, report };
}

/** The share of gold sentences whose path is in the source's chart. A type that the model lacks counts as no entity. */
export async function goldShare(
  run: Run,
  gold: GoldSet,
  charting: Charting,
  mostTokens: number | null,
): Promise<number | undefined> {
  const { session, source } = run;
  const corpus = await gold.corpusFor(source);
  const { sequences } = corpus.select(mostTokens);
  if (sequences.length === 0) return undefined;
  const { charts } = await buildCharts(
    run,
    corpus,
    await gold.lastingOutputs(source, run.model),
    charting,
    sequences,
  );
  const renamings = new Map(Object.entries(gold.options.labelMap ?? {}));
  const typeOf = (label: string) =>
    source.scheme.types.find((type) => type === (renamings.get(label) ?? label)) ?? OUTSIDE;
  const other = await emptyCharts(run, 1);
  for (const [index, block] of corpus.blocks.entries()) {
    const parts = block.parts.map(({ document, ...part }) => {
      const spans = document.spans?.map((span) => ({ ...span, label: typeOf(span.label) }));
      const known = spans?.filter(({ label }) => label !== OUTSIDE || document.complete === false);
      return { ...part, document: { ...document, spans: known } };
    });
    const constraints = goldConstraints({ ...block, parts }, source.scheme);
    await session.call('constrainCharts', {
      charts: other,
      corpus: corpus.handle,
      sequences: corpus.chunks[index].sequences,
      constraints,
    });
  }
  return (
    sum(await session.call('compareCharts', { charts, other, corpus: corpus.handle, sequences })) /
    sequences.length
  );
}
