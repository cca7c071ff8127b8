// The loop that every method shares. A method makes targets; this fits the model to them.
import type { Handle } from '../engine/index.js';
import { weightsOf } from '../model/state.js';
import { isEcho } from '../team.js';
import { BOUNDS } from './bounds.js';
import { devJudge, driftJudge, type Judge } from './judges.js';
import { Loop } from './loop.js';
import type { Objective } from './objective.js';
import type { Fitted, Run } from './run.js';
import type { FitSettings } from './settings.js';

/** A method's own judge is at least as strict as the guard against a collapse. */
function judgeOf(
  run: Run,
  settings: FitSettings,
  objective: Objective,
): { judge: Judge | undefined; chooses: boolean } {
  const { earlyStopping, cacheMegabytes } = settings;
  const dev = devJudge(run, cacheMegabytes);
  const strict = run.stage.guard === BOUNDS.strict;
  if (dev) return { judge: dev, chooses: earlyStopping || strict };
  const own = earlyStopping && !strict ? objective.judge : undefined;
  const judge = own ?? (run.stage.guard && driftJudge(run, run.stage.guard));
  return { judge, chooses: judge !== undefined };
}

function explain(run: Run, settings: FitSettings, judge: Judge | undefined, { tally }: Loop): void {
  const { epochs, keptEpoch, fault, microBatchTokens } = tally;
  if (microBatchTokens < settings.microBatchTokens)
    run.warn(`The GPU ran out of memory, so microBatchTokens was lowered as far as ${microBatchTokens}.`);
  if (fault !== undefined) run.decide(`Stopped after epoch ${epochs.length}, when ${fault}.`);
  if (fault !== undefined && keptEpoch > 0 && run.stage.guard === BOUNDS.collapse)
    run.warn(
      `In epoch ${epochs.length}, ${fault}. The run went back to epoch ${keptEpoch}, the last healthy one.`,
    );
  if (judge && keptEpoch === 0) {
    const kept =
      run.stage.name === 'method'
        ? "the source's weights were kept"
        : `training on the ${run.stage.name === 'hints' ? 'hints' : 'labels'} was undone`;
    run.warn(`No epoch ${judge.failure}, so ${kept}.`);
  } else if (keptEpoch < epochs.length) {
    run.decide(
      `Went back to epoch ${keptEpoch}, the best by ${run.workspace.dev ? 'the dev set' : 'the label-free signal'}.`,
    );
  }
}

export async function fit(run: Run, settings: FitSettings, objective: Objective): Promise<Fitted> {
  const { scope, source } = run;
  const { depth } = run.stage;
  const loop = await Loop.start(run, settings, objective);
  const { tally, recorder } = loop;
  const temperature = objective.temperature ?? source.network.temperature;
  const { judge, chooses } = judgeOf(run, settings, objective);
  const weigh = (model: Handle<'model'>) => judge?.weigh({ model, temperature, outputs: loop.outputs });

  if (recorder?.resumed) await loop.replay(recorder);
  else if (chooses && !source.spec.bare) tally.bestMerit = (await weigh(weightsOf(run.source)))?.merit ?? -1;
  let best = (await recorder?.catchUp()) ?? {
    model: await scope.make('copyModel', { model: weightsOf(run.source) }),
    outputs: undefined,
  };

  // The tally changes only after the last call that a signal can stop, so it is fit to be saved then.
  async function trainEpoch(): Promise<void> {
    const report = await loop.epoch(best.outputs);
    const epoch = tally.epochs.length + 1;
    const last = epoch === settings.epochs;
    if (judge?.onlyLast && !last) {
      loop.endEpoch(report);
      return;
    }
    const verdict = chooses || run.workspace.dev ? await weigh(loop.student) : undefined;
    const { merit = 0, fault, ...measures } = verdict ?? {};
    const failed = chooses && fault !== undefined;
    const worse = chooses && merit < tally.bestMerit;
    if (chooses ? !failed && !worse : last) {
      await scope.free([best.model, ...(best.outputs ? [best.outputs] : [])]);
      const model = await scope.make('copyModel', { model: loop.student, depth: last ? undefined : depth });
      best = { model, outputs: loop.latest };
      await recorder?.keep(best);
      [tally.keptEpoch, tally.bestMerit] = [epoch, merit];
    }
    loop.endEpoch({ ...report, ...measures });
    if (failed) tally.fault = fault;
    tally.ended = last || failed || (worse && epoch - tally.keptEpoch >= settings.patience);
  }

  try {
    while (!tally.ended) await trainEpoch();
  } catch (error) {
    if (run.workspace.control.signal?.aborted || isEcho(error)) await recorder?.saveOnStop(loop.settle);
    throw error;
  }
  await recorder?.end();
  explain(run, settings, judge, loop);
  await scope.free([loop.trainer, loop.student]);
  const { epochs, keptEpoch, lossSeconds } = tally;
  return { ...best, temperature, epochs, keptEpoch, lossSeconds };
}
