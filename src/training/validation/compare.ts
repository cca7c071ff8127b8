import { type Metrics, pairedBootstrap, type Scorer } from '../../scoring/index.js';
import type { Predicted } from '../../text/document.js';
import { type Comparison, summarize } from '../../workspace/gold-set.js';

/** Without the scorer's warnings: this gold has been checked for training already. */
export function metricsOf(rows: Predicted[], scorer: Scorer): Metrics {
  for (const { document, prediction } of rows) scorer.add(document, prediction);
  return { ...scorer.result(), warnings: [] };
}

/** Of two models' predictions on the same documents. */
export async function compareRows(
  before: Predicted[],
  after: Predicted[],
  newScorer: () => Scorer,
  signal: AbortSignal | undefined,
): Promise<Comparison> {
  const [source, adapted] = [before, after].map((rows) => metricsOf(rows, newScorer()));
  const scorer = newScorer();
  const pairs = after
    .map(({ document, prediction }, index) => ({
      document,
      before: before[index].prediction,
      after: prediction,
    }))
    .filter(({ document }) => scorer.wants(document));
  const spread = await pairedBootstrap(pairs, newScorer, adapted, signal);
  const result = { source, adapted, difference: adapted.f1 - source.f1, ...spread };
  return { ...result, summary: summarize(result) };
}
