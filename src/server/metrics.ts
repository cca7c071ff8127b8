// What Prometheus reads. No label holds anything that a client sent.
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Served } from './served.js';

const SECONDS = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

export function metricsOf(served: Served, queue: { depth: number; limit: number }) {
  const registry = new Registry();
  const named = (name: string, help: string, ...labelNames: string[]) => ({
    name: `acclimate_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  function gauge(
    names: ReturnType<typeof named>,
    values: () => [labels: Record<string, string>, value: number | undefined][],
  ) {
    const own: Gauge = new Gauge({
      ...names,
      collect() {
        own.reset();
        for (const [labels, value] of values()) if (value !== undefined) own.set(labels, value);
      },
    });
  }
  const drift = () => served.current.drift.measure();
  const windows = () => Object.entries(drift().windows);

  gauge(named('model_info', 'The model that answers.', 'name', 'version', 'task'), () => {
    const { name, version, task } = served.current.identity;
    return [[{ name, version, task }, 1]];
  });
  gauge(named('queue_depth', 'Requests for predictions that are under way.'), () => [[{}, queue.depth]]);
  gauge(named('queue_limit', 'How many may be.'), () => [[{}, queue.limit]]);
  gauge(named('resident_memory_bytes', "Of this process, without an export's own."), () => [
    [{}, process.memoryUsage.rss()],
  ]);
  gauge(
    named('label_rate', 'Spans for each 1,000 characters, or the share of inputs.', 'label', 'window'),
    () =>
      windows().flatMap(([window, own]) =>
        [...(own?.rates ?? [])].map(([label, rate]): [Record<string, string>, number] => [
          { label, window },
          rate,
        ]),
      ),
  );
  gauge(named('label_drift', 'How far the recent rates are from the baseline, from 0 to 1.'), () => [
    [{}, drift().labels],
  ]);
  gauge(named('confidence', 'The mean score.', 'window'), () =>
    windows().map(([window, own]) => [{ window }, own?.confidence]),
  );
  gauge(named('confidence_drift', 'The recent mean score, less the baseline.'), () => [
    [{}, drift().confidence],
  ]);
  return {
    registry,
    requests: new Counter(named('requests_total', 'Requests that were answered.', 'route', 'status')),
    inputs: new Counter(named('inputs_total', 'Inputs that were predicted.')),
    latency: new Histogram({
      ...named('request_duration_seconds', 'The latency of predictions, with their wait.'),
      buckets: SECONDS,
    }),
  };
}
