export interface Estimate {
  median: number;
  /** A 95% interval for the median. With fewer than 9 samples it is their whole range. */
  low: number;
  high: number;
  samples: number;
}

/** The interval's ends are order statistics, so it assumes nothing of the noise's distribution. */
export function estimate(values: readonly number[]): Estimate {
  const sorted = values.toSorted((first, second) => first - second);
  const samples = sorted.length;
  // The count of samples below the true median is binomial. Each end may leave out 2.5% of that.
  let outside = 0;
  let exactly = samples * 0.5 ** samples;
  for (let tail = 0.5 ** samples + exactly; tail <= 0.025; tail += exactly) {
    outside++;
    exactly *= (samples - outside) / (outside + 1);
  }
  const median = (sorted[(samples - 1) >> 1] + sorted[samples >> 1]) / 2;
  return { median, low: sorted[outside], high: sorted[samples - 1 - outside], samples };
}

const WARM_UP_SECONDS = 0.3;
const WARM_UP_CALLS = 5;
const SAMPLES = { fewest: 3, most: 25, seconds: 5 };

export async function timed<Result>(work: () => Promise<Result>) {
  const started = performance.now();
  const result = await work();
  return { result, seconds: (performance.now() - started) / 1000 };
}

/** Warms up, and then repeats `work` for a few seconds. */
export async function sample<Result>(work: () => Promise<Result>) {
  for (let calls = 0, spent = 0; calls < WARM_UP_CALLS && spent < WARM_UP_SECONDS; calls++)
    spent += (await timed(work)).seconds;
  const runs: { result: Result; seconds: number }[] = [];
  let spent = 0;
  while (runs.length < SAMPLES.fewest || (runs.length < SAMPLES.most && spent < SAMPLES.seconds)) {
    runs.push(await timed(work));
    spent += runs[runs.length - 1].seconds;
  }
  return runs;
}
