// Building charts from the source's output, and describing them (PTST, Table 2).
import { weightsOf } from '../model/state.js';
import { sum } from '../numbers.js';
import { withDocuments } from '../pipeline/blocks.js';
import { startStage } from '../progress.js';
import { chartsOf } from '../tasks/index.js';
import { totals } from '../team.js';
import { OUTSIDE } from '../text/labels.js';
import type { ChartReport } from '../training/report.js';
import type { Run } from '../training/run.js';
import type { Corpus, Outputs } from '../workspace/corpus.js';
import type { GoldSet } from '../workspace/gold-set.js';
import { termContext } from './terms.js';

export interface Charting {
  temperature: number;
  threshold: number;
}

/** How often each value occurs, to five digits. So it stays small, however large the corpus. */
class Histogram {
  readonly counts = new Map<number, number>();

  add(value: number, times = 1): void {
    const key = Number(value.toPrecision(5));
    this.counts.set(key, (this.counts.get(key) ?? 0) + times);
  }

  median(): number {
    const sorted = [...this.counts].sort(([one], [other]) => one - other);
    const count = sum(this.counts.values());
    const valueAt = (place: number) => sorted.find(([, times]) => (place -= times) < 0)?.[0] ?? NaN;
    return (valueAt(Math.floor((count - 1) / 2)) + valueAt(Math.floor(count / 2))) / 2;
  }
}

/** A chart for each of this rank's sequences. `described`, which ascend, are those that the report is of. */
export async function buildCharts(
  run: Run,
  corpus: Corpus,
  outputs: Outputs,
  { temperature, threshold }: Charting,
  described: Int32Array,
) {
  const charts = await run.scope.make('createCharts', {
    scheme: run.source.network.scheme,
    temperature,
    store: corpus.resources.store,
  });
  const advance = startStage(run.workspace.control, 'chart', corpus.size.tokens);
  const own = { singles: 0, pairs: 0, moves: 0 };
  const ownPaths = new Histogram();
  let next = 0;
  for (const { sequences, unitCounts, progress } of corpus.chunks()) {
    const sizes = await run.scope.nested(async (scope) => {
      const logits = await scope.make('fetchLogits', { outputs, sequences });
      return scope.call('buildCharts', { charts, model: weightsOf(run.source), logits, threshold });
    });
    for (const [at, sequence] of sequences.entries()) {
      while (described[next] < sequence) next++;
      if (described[next] !== sequence) continue;
      const log10 = sizes.logPaths[at] / Math.LN10;
      ownPaths.add(log10);
      own.singles += Number(log10 < 0.1);
      own.pairs += sizes.pairs[at];
      own.moves += unitCounts[at] - 1;
    }
    advance(progress);
  }
  const { team } = corpus.resources;
  const { singles, pairs, moves } = await totals(team, own);
  const paths = new Histogram();
  for (const counts of await team.gather('paths', ownPaths.counts))
    for (const [value, times] of counts) paths.add(value, times);
  const report: ChartReport = {
    medianLog10Paths: paths.median(),
    singlePathShare: singles / described.length,
    meanPairs: pairs / Math.max(1, moves),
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
  const { scope, source } = run;
  const corpus = await gold.corpusFor(source);
  const { sequences } = corpus.select(mostTokens);
  if (sequences.length === 0) return undefined;
  const { charts } = await buildCharts(
    run,
    corpus,
    await gold.lastingOutputs(source, weightsOf(run.source)),
    charting,
    sequences,
  );
  const renamings = new Map(Object.entries(gold.options.labelMap ?? {}));
  const typeOf = (label: string) =>
    source.names.find((type) => type === (renamings.get(label) ?? label)) ?? OUTSIDE;
  const blocks = withDocuments(corpus.blocks, (document) => {
    const spans = document.spans?.map((span) => ({ ...span, label: typeOf(span.label) }));
    return {
      ...document,
      spans: spans?.filter(({ label }) => label !== OUTSIDE || document.complete === false),
    };
  });
  const other = await chartsOf(termContext(run, corpus), blocks);
  const own = { charts, other, corpus: corpus.handle, sequences: sequences.filter(corpus.owns) };
  const [inside] = await totals(corpus.resources.team, [sum(await scope.call('compareCharts', own))]);
  return inside / sequences.length;
}
