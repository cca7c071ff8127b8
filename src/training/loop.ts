// The steps of one fit: the learning rate, and what each epoch adds up to.
import { type EngineScope, type Handle, handleOf } from '../engine/index.js';
import { weightsOf } from '../model/state.js';
import { pacer } from '../pace.js';
import { batchesOf, passesOf } from '../workspace/batches.js';
import type { Outputs } from '../workspace/corpus.js';
import type { Objective, Step } from './objective.js';
import type { EpochReport } from './report.js';
import type { Tally } from './resume/format.js';
import { Recorder } from './resume/recorder.js';
import type { Run } from './run.js';
import type { FitSettings } from './settings.js';

function learningRateAt(
  index: number,
  count: number,
  { learningRate, schedule, warmup }: FitSettings,
): number {
  const rising = Math.ceil(warmup * count);
  if (index < rising) return (learningRate * (index + 1)) / rising;
  return schedule === 'linear' ? (learningRate * (count - index)) / (count - rising) : learningRate;
}

const noSums = () => ({ loss: 0, tokens: 0, skipped: 0, seconds: 0 });
const passesIn = ({ stage }: Run, settings: FitSettings) =>
  passesOf({ ...settings, sequences: stage.sequences });
const stepsPerEpoch = (run: Run, settings: FitSettings) =>
  passesIn(run, settings) * Math.ceil(run.stage.sequences.length / settings.batchSize);

export class Loop {
  /** The student's outputs, if they have been computed since its last step. */
  latest: Outputs | undefined;
  readonly #batches: AsyncGenerator<Int32Array>;
  readonly #perEpoch: number;
  readonly #count: number;
  /** The sizes of the batches whose losses are not yet in the tally. */
  readonly #unsettled: number[] = [];

  private constructor(
    private readonly run: Run,
    private readonly settings: FitSettings,
    private readonly objective: Objective,
    readonly trainer: Handle<'trainer'>,
    readonly student: Handle<'model'>,
    readonly tally: Tally,
    readonly recorder: Recorder | undefined,
  ) {
    const { sequences, rotating } = run.stage;
    this.#batches = batchesOf({ ...settings, sequences, rotating, seed: run.seed });
    this.#perEpoch = stepsPerEpoch(run, settings);
    this.#count = this.#perEpoch * settings.epochs;
  }

  static async start(run: Run, settings: FitSettings, objective: Objective): Promise<Loop> {
    const { scope, corpus } = run;
    const { journal } = run.stage;
    const fresh: Tally = {
      ...{ steps: 0, sums: noSums(), lossSeconds: 0, microBatchTokens: settings.microBatchTokens },
      ...{ epochs: [], keptEpoch: 0, bestMerit: -1, ended: false },
    };
    const recorder =
      journal && new Recorder(journal, run, stepsPerEpoch(run, settings) * settings.epochs, fresh);
    const tally = recorder?.record.tally ?? fresh;
    const { dropout, weightDecay, clipNorm, negligibleLoss, headRate } = settings;
    const trainer = await scope.make('createTrainer', {
      ...{ dropout, weightDecay, clipNorm, negligibleLoss, headRate },
      model: weightsOf(run.source),
      corpus: corpus.handle,
      cache: settings.cacheFrozen ? corpus.cache : undefined,
      frozenDepth: run.stage.depth,
      mostTokens: settings.microBatchTokens,
      epsilon: settings.adamEpsilon,
      precision: settings.trainingPrecision ?? run.stage.training,
      seed: run.seed,
      team: handleOf(corpus.resources.team),
    });
    await recorder?.follow(trainer, { trainer });
    return new Loop(
      run,
      settings,
      objective,
      trainer,
      await scope.make('student', { trainer }),
      tally,
      recorder,
    );
  }

  readonly outputs = async (): Promise<Outputs> => {
    const { scope, corpus, stage, sourceOutputs } = this.run;
    if (this.tally.steps === 0) return sourceOutputs();
    return (this.latest ??= await corpus.encode(scope, this.student, stage.precision));
  };

  #stepAt(index: number): Step {
    const starts = (epochs: number) => index % Math.max(1, Math.round(epochs * this.#perEpoch)) === 0;
    return { index, count: this.#count, student: this.student, outputs: this.outputs, starts };
  }

  async #nextBatch(): Promise<{ sequences: Int32Array; tokens: number }> {
    const sequences = (await this.#batches.next()).value as Int32Array;
    const { tokens } = this.run.corpus.lengths;
    return { sequences, tokens: sequences.reduce((total, each) => total + tokens[each], 0) };
  }

  /** Takes the method and the order of batches through the steps that a checkpoint has. */
  async replay(recorder: Recorder): Promise<void> {
    const pace = pacer(this.run.workspace.control.signal);
    let tokens = 0;
    for (let index = 0; index < this.tally.steps; index++) {
      await recorder.replay(this.objective, this.#stepAt(index));
      tokens += (await this.#nextBatch()).tokens;
      await pace();
    }
    this.run.stage.advance(tokens, { epoch: Math.ceil(this.tally.steps / this.#perEpoch), resumed: true });
  }

  /** A GPU's steps are not waited for, so their losses and faults come only now. */
  readonly settle = async (scope: EngineScope): Promise<void> => {
    const { losses, mostTokens } = await scope.call('drain', { trainer: this.trainer });
    for (const [index, size] of this.#unsettled.splice(0).entries())
      this.tally.sums.loss += losses[index] * size;
    this.tally.microBatchTokens = Math.min(this.tally.microBatchTokens, mostTokens);
  };

  /** Takes the steps that the epoch still lacks. `kept` are outputs that must not be freed. */
  async epoch(kept: Outputs | undefined): Promise<EpochReport> {
    const { run, settings, tally } = this;
    const { sums } = tally;
    const epoch = tally.epochs.length + 1;
    const timed = async (work: Promise<void>, started = performance.now()) => {
      await work;
      sums.seconds += (performance.now() - started) / 1000;
    };
    while (tally.steps < epoch * this.#perEpoch) {
      await timed(this.#step(epoch, kept));
      await this.recorder?.saveIfDue(this.settle);
    }
    await timed(this.settle(run.scope));
    const loss = sums.loss / (run.stage.sequences.length * passesIn(run, settings));
    const report = { stage: run.stage.name, loss, seconds: sums.seconds };
    return settings.negligibleLoss > 0 ? { ...report, skipped: sums.skipped / sums.tokens } : report;
  }

  endEpoch(report: EpochReport): void {
    this.tally.epochs.push(report);
    this.tally.sums = noSums();
  }

  async #step(epoch: number, kept: Outputs | undefined): Promise<void> {
    const { run, objective, trainer, tally, recorder } = this;
    const at = this.#stepAt(tally.steps);
    const terms = await (recorder ? recorder.watch(objective, at) : objective.terms(at));
    if (this.latest && this.latest !== kept) await run.scope.free([this.latest]);
    this.latest = undefined;

    const { sequences, tokens } = await this.#nextBatch();
    const learningRate = learningRateAt(at.index, at.count, this.settings);
    const share = { sequences: sequences.filter(run.corpus.owns), batchSize: sequences.length };
    const step = await run.scope.call('step', { trainer, ...share, terms, learningRate });
    this.#unsettled.push(sequences.length);
    tally.steps++;
    tally.sums.tokens += tokens;
    tally.sums.skipped += step.skippedTokens;
    tally.lossSeconds += step.lossSeconds;
    run.stage.advance(tokens, { epoch, loss: step.loss });
  }
}
