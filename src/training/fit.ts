// The loop that every method shares. A method makes targets; this fits the model to them.
import type { Handle, Term } from '../engine/index.js';
import { Random } from '../random.js';
import type { Outputs } from './corpus.js';
import { devJudge, driftJudge, type Judge, STRICT } from './judges.js';
import type { EpochReport } from './report.js';
import type { Fitted, Run } from './run.js';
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
  /** Chooses among the epochs where there is no dev set. With none, the last is kept. */
  judge?: Judge | undefined;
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
      stage: run.stage,
      loss: sums.loss / order.length,
      seconds: (performance.now() - started) / 1000,
    };
    if (settings.negligibleLoss > 0) report.skipped = sums.skipped / sums.tokens;
    this.epochs.push(report);
    return report;
  }
}

export async function fit(run: Run, settings: FitSettings, plan: Plan): Promise<Fitted> {
  const { session, source, corpus, depth } = run;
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
  const judge =
    devJudge(run, settings.cacheMegabytes) ?? (run.guarded ? driftJudge(run, STRICT) : plan.judge);
  const chooses = judge !== undefined && (settings.earlyStopping || run.guarded);
  const weigh = (model: Handle<'model'>) => judge?.weigh({ model, temperature, outputs: loop.outputs });

  let best: Pick<Fitted, 'model' | 'outputs' | 'keptEpoch'> = {
    model: await session.make('copyModel', { model: run.model }),
    outputs: undefined,
    keptEpoch: 0,
  };
  let bestMerit = (chooses && !source.checkpoint.bare ? await weigh(run.model) : undefined)?.merit ?? -1;
  for (let epoch = 1; epoch <= settings.epochs; epoch++) {
    const report = await loop.epoch(best.outputs);
    const last = epoch === settings.epochs;
    const {
      merit = 0,
      fault,
      ...measures
    } = (chooses || run.dev ? await weigh(loop.student) : undefined) ?? {};
    Object.assign(report, measures);
    if (chooses && fault !== undefined) {
      run.decide(`Stopped after epoch ${epoch}, when ${fault}.`);
      break;
    }
    if (chooses && merit < bestMerit && epoch - best.keptEpoch >= settings.patience) break;
    if (chooses ? merit < bestMerit : !last) continue;
    await session.free([best.model, ...(best.outputs ?? [])]);
    const model = await session.make('copyModel', { model: loop.student, depth: last ? undefined : depth });
    best = { model, outputs: loop.latest, keptEpoch: epoch };
    bestMerit = merit;
  }
  if (judge && best.keptEpoch === 0) {
    const kept =
      run.stage === 'method'
        ? "the source's weights were kept"
        : `training on the ${run.stage === 'hints' ? 'hints' : 'labels'} was undone`;
    run.warn(`No epoch ${judge.failure}, so ${kept}.`);
  } else if (best.keptEpoch < loop.epochs.length) {
    run.decide(
      `Went back to epoch ${best.keptEpoch}, the best by ${run.dev ? 'the dev set' : 'the label-free signal'}.`,
    );
  }
  await session.free([trainer, loop.student]);
  return { ...best, temperature, epochs: loop.epochs, lossSeconds: loop.lossSeconds };
}
