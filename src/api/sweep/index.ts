import { join } from 'node:path';
import { z } from 'zod';
import { EngineScope } from '../../engine/index.js';
import { AcclimateError } from '../../errors.js';
import { readAll } from '../../formats/index.js';
import { refuseOverlap } from '../../formats/overlap.js';
import { chooseMethod } from '../../methods/index.js';
import { withModel } from '../../model/lend.js';
import { type ModelFor, modelOf } from '../../model/model.js';
import { listedPhrases } from '../../model/reading.js';
import { saveModel } from '../../model/save.js';
import type { ModelState } from '../../model/state.js';
import { parseOptions } from '../../options.js';
import { ALONE, lead, leads } from '../../team.js';
import type { Document, TaskName } from '../../text/document.js';
import { sendAdapted } from '../../training/adapted.js';
import { hashDocuments, hashOf, hashPhrases } from '../../training/hash.js';
import { checkFit, type MethodConfig } from '../../training/method-config.js';
import { sayGoingOn, type Settings, type StoredSettings } from '../../training/resume/inherit.js';
import { runMethod, type RunOptions } from '../../training/run-method.js';
import { readingSettings, seedSchema } from '../../training/settings.js';
import type { Resources } from '../../workspace/corpus.js';
import type { Knowledge, Workspace } from '../../workspace/workspace.js';
import { type AdaptOptions, adaptShape } from '../adapt.js';
import { openWorkspace, prepareLabelled, readKnowledge, resourcesFor } from '../open-workspace.js';
import { TrainingCall } from '../training-call.js';
import { type Grid, pointsOf, type RandomSearch, spaceShape } from './search-space.js';
import { BEST, hashModel, SweepStore } from './store.js';
import { type Trial, Trials } from './trials.js';

export interface SweepOptions<Kind extends TaskName | undefined = undefined> extends Omit<
  AdaptOptions<Kind>,
  'seed' | 'report' | 'addLabels' | 'resume'
> {
  grid?: Grid | undefined;
  random?: RandomSearch | undefined;
  /** Each setting is run with each. */
  seeds?: readonly number[] | undefined;
  /** Keeps finished runs, so that a stopped sweep goes on. The chosen model goes in its folder `best`. */
  output?: string | undefined;
}

export interface SweepResult<Kind extends TaskName | undefined = undefined> {
  /** A setting under which training fails is left out, with a warning. */
  trials: Trial[];
  /** The trial with the highest `devF1`, and its model for the first seed. With no dev set, nothing is chosen. */
  best?: Trial;
  model?: ModelFor<Kind>;
  /** How many runs were found in `output`. */
  reused: number;
  warnings: string[];
}

const schema = z.strictObject({
  ...adaptShape,
  ...spaceShape,
  seeds: z.array(seedSchema).min(1).default([0]),
});

/** Settings that read the text alike, and round the frozen stages alike, share one workspace. */
function workspacesIn(
  resources: Resources,
  call: TrainingCall,
  source: ModelState,
  documents: Document[],
  given: Knowledge,
) {
  const opened = new Map<string, Workspace>();
  return async (config: MethodConfig): Promise<Workspace> => {
    const { method, settings } = config;
    const key = JSON.stringify([
      method.reading?.(settings, source.reader),
      method.learnsFrom,
      readingSettings(settings),
      settings.frozenPrecision ?? settings.trainingPrecision,
      settings.shortcuts,
    ]);
    const workspace =
      opened.get(key) ?? (await openWorkspace(resources, call, source, config, documents, given));
    opened.set(key, workspace);
    return workspace;
  };
}

async function fingerprintOf(
  { options }: TrainingCall,
  source: ModelState,
  documents: Document[],
  given: Knowledge,
) {
  const { rules, signal, ignore, labelMap, positive } = options;
  return {
    model: await hashModel(source),
    data: await hashDocuments(documents),
    dev: await hashDocuments(given.dev),
    test: await hashDocuments(given.test),
    labelled: await hashDocuments(given.labelled),
    hints: hashPhrases(given.hints),
    rules: hashPhrases(rules ? await listedPhrases(rules, signal) : undefined),
    scoring: hashOf([ignore, labelMap, positive]),
  };
}

/** Runs the trials, and leaves the best one with its model, on every rank. */
async function runTrials(
  scope: EngineScope,
  { team }: TrainingCall,
  trials: Trials,
  { seed, original }: RunOptions,
  workspaceFor: (config: MethodConfig) => Promise<Workspace>,
) {
  const run = async (config: MethodConfig, own: number) => {
    const workspace = await workspaceFor(config);
    return runMethod(workspace, config, { seed: own, original });
  };
  await trials.runAll(run);
  const { best } = trials;
  await trials.free((entry) => entry !== best);
  if (!best) return;
  const { config } = best;
  // Only reports are stored, so a winner from an earlier call is trained again.
  const held = (await team.gather('the best model', best.state !== undefined)).includes(true);
  if (!held && leads(team)) best.state = (await run(config, seed)).state;
  const { source } = await workspaceFor(config);
  best.state = await sendAdapted(scope, team, best.state, { source, config, seed });
}

/** What the sweep's runs have in common, without the settings that are named. */
function baseOf({ shown, cuts }: MethodConfig, without: string[]): StoredSettings {
  const kept = Object.entries(shown.settings).filter(([key]) => !without.includes(key));
  return { settings: { ...Object.fromEntries(kept), method: shown.name, cuts } };
}

function resultOf({ warn, warnings }: TrainingCall, { entries, reused }: Trials): SweepResult {
  const trials = entries.flatMap(({ trial }) => trial ?? []);
  const last = entries.at(-1)?.fault;
  if (trials.length === 0 && last) throw new AcclimateError(last.code, last.message);
  for (const { point, fault } of entries)
    if (fault) warn(`The setting ${JSON.stringify(point)} was left out. ${fault.message}`);
  return { trials, reused, warnings: [...new Set(warnings)] };
}

/** Adapts with many settings and seeds, on one pass of the frozen layers and of the source. It picks by `dev`. */
export async function sweep<Kind extends TaskName | undefined = undefined>(
  given: SweepOptions<Kind>,
): Promise<SweepResult<Kind>> {
  const { data, method, preset, grid, random, seeds, ...options } = parseOptions(schema, given);
  const { output, overwrite, signal } = options;
  if (!grid && !random)
    throw new AcclimateError('OPTION_INVALID', 'Say what to vary, with --grid (grid) or --range (random).');
  const points = pointsOf(grid, random);
  const plansWith = (stored?: Settings) =>
    points.map((point) => ({ point, config: chooseMethod(method, preset, point, stored) }));
  const fresh = plansWith();

  async function sweepFrom(
    call: TrainingCall,
    source: ModelState,
    documents: Document[],
    gold: Knowledge,
    store?: SweepStore,
  ) {
    const { team } = call;
    const plans = plansWith(await lead(team, () => Promise.resolve(store?.inherited)));
    const { config } = plans[0];
    if (Object.keys(config.inherited).length > 0 && leads(team)) sayGoingOn('sweep', config.inherited);
    const chosen = [...config.given, ...(store?.given ?? [])];
    await store?.describe({ ...baseOf(config, Object.keys(points[0])), given: chosen });
    const trials = new Trials(plans, seeds, team, store);
    try {
      await EngineScope.run({ threads: source.threads, signal }, async (scope) => {
        const resources = await resourcesFor(scope, call, ALONE);
        await runTrials(
          scope,
          call,
          trials,
          { seed: seeds[0], original: source },
          workspacesIn(resources, call, source, documents, gold),
        );
      });
      const result = resultOf(call, trials);
      // A finished sweep is not gone on with, so only its defaults still hold.
      await store?.describe(baseOf(config, chosen));
      const { trial, state } = trials.best ?? {};
      if (!state) return result;
      if (output !== undefined)
        await lead(team, () => saveModel(state, join(output, BEST), { overwrite: true, signal }));
      return { ...result, best: trial, model: modelOf(state) };
    } catch (error) {
      await trials.free(() => true);
      throw error;
    }
  }

  return TrainingCall.run(options, async (call) => {
    if (output !== undefined) await lead(call.team, () => refuseOverlap(output, { ...options, data }));
    const gold = { ...(await call.readGold()), ...(await readKnowledge(call, options)) };
    const documents = await readAll(data, { ...call.reading, ignoreLabels: true });
    if (!gold.dev)
      call.warn(
        'There is no dev set, so no setting is chosen. Test scores are for reporting, not for choosing.',
      );
    return withModel(options.model, call.loading, async (source) => {
      for (const { config } of fresh) checkFit(config, source);
      gold.labelled &&= prepareLabelled(call, gold.labelled, source).documents;
      const fingerprint = await fingerprintOf(call, source, documents, gold);
      await call.team.gather(hashOf([fingerprint, points, seeds]), undefined);
      const run = (store?: SweepStore) =>
        sweepFrom(call, source, documents, gold, store) as Promise<SweepResult<Kind>>;
      if (output === undefined || !leads(call.team)) return run();
      return SweepStore.hold(output, fingerprint, overwrite === true, run);
    });
  });
}
