// The loop that every method shares. A method makes targets; this fits the model to them.
import type { Handle, Term } from '../engine/index.js';
import { Random } from '../random.js';
import { compareCensuses, hasDrifted, takeCensus } from './census.js';
import type { Outputs } from './corpus.js';
import type { EpochReport } from './report.js';
import { type Fitted, type Run, withWeights } from './run.js';
import type { FitSettings } from './settings.js';

export interface Step {
  /** Counted from 0. */
  index: number;
  /** In the whole run. */
  count: number;
  student: Handle<'model'>;
  /** The student's on the corpus, as it is now. They last until the next step. */
  outputs: () => Promise<Outputs>;
  /** Whether a period of so many epochs, which may be a fraction, starts with this step. */
  starts: (epochs: number) => boolean;
}

export interface Plan {
  /** What this step minimises. */
  terms: (step: Step) => Term[] | Promise<Term[]>;
  /** Of the fitted model, if not the source's. */
  temperature?: number;
  /** With no dev set, stops when the count of predictions drifts from the source's. */
  watchesDrift?: boolean;
}

function learningRateAt(
  index: number,
  count: number,
  { learningRate, schedule, warmup }: FitSettings,
): number {
  const rising = Math.ceil(warmup * count);
  if (index < rising) return (learningRate * (index + 1)) / rising;
  return schedule === 'linear' ? (learningRate * (count - index)) / (count - rising) : learningRate;
}

class Loop {
  readonly epochs: EpochReport[] = [];
  lossSeconds = 0;
  /** The student's outputs, if they have been computed since its last step. */
  latest: Outputs | undefined;
  #index = 0;
  readonly #random: Random;

  constructor(
    private readonly run: Run,
    private readonly settings: FitSettings,
    private readonly plan: Plan,
    private readonly trainer: Handle<'trainer'>,
    readonly student: Handle<'model'>,
  ) {
    this.#random = new Random(run.seed);
  }

  readonly outputs = async (): Promise<Outputs> => {
    const { session, corpus, precision, sourceOutputs } = this.run;
    if (this.#index === 0) return sourceOutputs();
    return (this.latest ??= await corpus.encode(session, this.student, precision));
  };

  /** `kept` are outputs that must not be freed. */
  async epoch(kept: Outputs | undefined): Promise<EpochReport> {
    const { run, settings, student, trainer, outputs } = this;
    const started = performance.now();
    const order = this.#random.shuffled(run.sequences);
    const perEpoch = Math.ceil(order.length / settings.batchSize);
    const count = perEpoch * settings.epochs;
    const sums = { loss: 0, tokens: 0, skipped: 0 };
    for (let first = 0; first < order.length; first += settings.batchSize, this.#index++) {
      const index = this.#index;
      const starts = (epochs: number) => index % Math.max(1, Math.round(epochs * perEpoch)) === 0;
      const terms = await this.plan.terms({ index, count, student, outputs, starts });
      if (this.latest && this.latest !== kept) await run.session.free(this.latest);
      this.latest = undefined;

      const sequences = order.subarray(first, first + settings.batchSize);
      const learningRate = learningRateAt(index, count, settings);
      const step = await run.session.call('step', { trainer, sequences, terms, learningRate });
      const tokens = sequences.reduce((total, sequence) => total + run.corpus.tokenCounts[sequence], 0);
      sums.loss += step.loss * sequences.length;
      sums.tokens += tokens;
      sums.skipped += step.skippedTokens;
      this.lossSeconds += step.lossSeconds;
      run.advance(tokens, { epoch: this.epochs.length + 1, loss: step.loss });
    }
    const report: EpochReport = {
      loss: sums.loss / order.length,
      seconds: (performance.now() - started) / 1000,
    };
    if (settings.negligibleLoss > 0) report.skipped = sums.skipped / sums.tokens;
    this.epochs.push(report);
    return report;
  }
}

export async function fit(run: Run, settings: FitSettings, plan: Plan): Promise<Fitted> {
  const { session, source, corpus, depth, dev } = run;
  const trainer = await session.make('createTrainer', {
    ...settings,
    model: run.model,
    corpus: corpus.handle,
    cache: settings.cacheFrozen ? corpus.cache : undefined,
    frozenDepth: depth,
    mostTokens: settings.microBatchTokens,
    epsilon: settings.adamEpsilon,
    precision: settings.trainingPrecision ?? undefined,
    seed: run.seed,
  });
  const loop = new Loop(run, settings, plan, trainer, await session.make('student', { trainer }));
  const temperature = plan.temperature ?? source.network.temperature;
  const student = withWeights(source, loop.student, temperature);
  const caching = { depth, megabytes: settings.cacheMegabytes };
  const chooses = settings.earlyStopping && (dev !== undefined || plan.watchesDrift === true);

  let best: Pick<Fitted, 'model' | 'outputs' | 'keptEpoch'> = {
    model: await session.make('copyModel', { model: run.model }),
    outputs: undefined,
    keptEpoch: 0,
  };
  const start =
    dev && chooses && !source.checkpoint.bare
      ? await dev.score(withWeights(source, run.model, temperature), caching, { lasting: true })
      : undefined;
  let bestF1 = start?.metrics.f1 ?? -1;
  for (let epoch = 1; epoch <= settings.epochs; epoch++) {
    const report = await loop.epoch(best.outputs);
    const last = epoch === settings.epochs;
    if (dev) report.devF1 = (await dev.score(student, caching)).metrics.f1;
    if (!chooses && !last) continue;
    if (chooses && report.devF1 !== undefined) {
      if (report.devF1 < bestF1 && epoch - best.keptEpoch >= settings.patience) break;
      if (report.devF1 < bestF1) continue;
      bestF1 = report.devF1;
    } else if (chooses) {
      const census = await takeCensus(session, student, corpus, [await loop.outputs()]);
      if (hasDrifted(compareCensuses(await run.sourceCensus(), census, source))) break;
    }
    await session.free([best.model, ...(best.outputs ?? [])]);
    const model = await session.make('copyModel', { model: loop.student, depth: last ? undefined : depth });
    best = { model, outputs: loop.latest, keptEpoch: epoch };
  }
  if (best.keptEpoch === 0) {
    const cause = dev
      ? "No epoch reached the source's score on the dev set"
      : "The first epoch drifted far from the source's predictions";
    run.warn(
      `${cause}, so the source's weights were kept. Try a lower learningRate, or earlyStopping=false.`,
    );
  }
  await session.free([trainer, loop.student]);
  return { ...best, temperature, epochs: loop.epochs, lossSeconds: loop.lossSeconds };
}
