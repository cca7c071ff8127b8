import { join } from 'node:path';
import { z } from 'zod';
import type { Task } from '../checkpoint/index.js';
import { Session } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { readAll } from '../formats/index.js';
import { hashDocuments, hashOf, hashPhrases } from '../training/hash.js';
import { chooseRecipe } from '../methods/index.js';
import { type ModelFor, withModel } from '../model/load.js';
import { modelOf } from '../model/model.js';
import { listedPhrases } from '../model/open.js';
import { saveModel } from '../model/save.js';
import { freeState, type ModelState } from '../model/state.js';
import { parseOptions } from '../options.js';
import { sum } from '../pipeline/sequences.js';
import { checkFit, type Outcome, runRecipe, type Setup } from '../training/experiment.js';
import type { Recipe } from '../training/recipe.js';
import type { Report } from '../training/report.js';
import { seedSchema } from '../training/settings.js';
import { readingSettings } from '../training/target.js';
import { type AdaptOptions, adaptShape } from './adapt.js';
import { Call } from './common.js';
import { type Grid, type Point, pointsOf, type RandomSearch, spaceShape } from './search-space.js';
import { prepareLabelled, readKnowledge, setUp } from './set-up.js';
import { BEST, hashModel, SweepStore } from './sweep-store.js';

export interface SweepOptions<Kind extends Task | undefined = undefined> extends Omit<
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

export interface Trial {
  /** Those that the sweep varies. */
  settings: Point;
  /** For each seed. */
  reports: Report[];
  /** Means over the seeds. */
  devF1?: number;
  testF1?: number;
}

export interface SweepResult<Kind extends Task | undefined = undefined> {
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

function trialOf(settings: Point, reports: Report[]): Trial {
  const mean = (name: string, f1s: (number | undefined)[]) =>
    f1s.includes(undefined) ? {} : { [name]: sum(f1s as number[]) / f1s.length };
  return {
    settings,
    reports,
    ...mean(
      'devF1',
      reports.map(({ dev }) => dev?.f1),
    ),
    ...mean(
      'testF1',
      reports.map(({ test }) => test?.adapted.f1),
    ),
  };
}

/** A search tries extremes. One that fails must not end it, since going on would only meet it again. */
function isFaultOfSetting(error: unknown): error is AcclimateError {
  return error instanceof AcclimateError && ['NOT_FINITE', 'NOTHING_TO_LEARN'].includes(error.code);
}

/** Runs the trials in order, holding on to the model of the best so far. */
async function runTrials(
  plans: { point: Point; recipe: Recipe }[],
  seeds: number[],
  store: SweepStore | undefined,
  warn: (message: string) => void,
  run: (recipe: Recipe, seed: number) => Promise<Outcome>,
) {
  const trials: Trial[] = [];
  const held = new Set<ModelState>();
  let best: { trial: Trial; recipe: Recipe; state: ModelState | undefined } | undefined;
  let reused = 0;
  const freeAllBut = async (kept: ModelState | undefined) => {
    for (const state of held) if (state !== kept && held.delete(state)) await freeState(state);
  };
  async function runSeeds(recipe: Recipe) {
    const reports: Report[] = [];
    let state: ModelState | undefined;
    for (const seed of seeds) {
      const key = [recipe.shown?.name, recipe.method.name, recipe.settings, recipe.members, seed];
      const found = await store?.find(key);
      const outcome = found ? { report: found, state: undefined } : await run(recipe, seed);
      if (outcome.state && reports.length === 0) held.add((state = outcome.state));
      else if (outcome.state) await freeState(outcome.state);
      if (found) reused++;
      else await store?.add(key, outcome.report);
      reports.push(outcome.report);
    }
    return { reports, state };
  }
  try {
    for (const [index, { point, recipe }] of plans.entries()) {
      try {
        const { reports, state } = await runSeeds(recipe);
        const trial = trialOf(point, reports);
        trials.push(trial);
        if (trial.devF1 !== undefined && trial.devF1 > (best?.trial.devF1 ?? -1))
          best = { trial, recipe, state };
      } catch (error) {
        const allFailed = trials.length === 0 && index === plans.length - 1;
        if (allFailed || !isFaultOfSetting(error)) throw error;
        warn(`The setting ${JSON.stringify(point)} was left out. ${error.message}`);
      }
      await freeAllBut(best?.state);
    }
  } catch (error) {
    await freeAllBut(undefined);
    throw error;
  }
  // Only reports are stored, so a winner from an earlier call is trained again.
  return {
    trials,
    reused,
    best: best?.trial,
    state: best && (best.state ?? (await run(best.recipe, seeds[0])).state),
  };
}

/** Adapts with many settings and seeds, on one pass of the frozen layers and of the source. It picks by `dev`. */
export async function sweep<Kind extends Task | undefined = undefined>(
  given: SweepOptions<Kind>,
): Promise<SweepResult<Kind>> {
  const { data, method, preset, grid, random, seeds, ...options } = parseOptions(schema, given);
  const { output, overwrite, signal, ignore, labelMap, positive } = options;
  if (!grid && !random)
    throw new AcclimateError('OPTION_INVALID', 'Say what to vary, with --grid (grid) or --range (random).');
  const plans = pointsOf(grid, random).map((point) => ({
    point,
    recipe: chooseRecipe(method, preset, point),
  }));
  const call = new Call(options);
  const documents = await readAll(data, { ...call.reading, ignoreLabels: true });
  const gold = { ...(await call.readGold()), ...(await readKnowledge(call, options)) };
  if (!gold.dev)
    call.warn(
      'There is no dev set, so no setting is chosen. Test scores are for reporting, not for choosing.',
    );

  return withModel(options.model, call.loading, async (source) => {
    for (const { recipe } of plans) checkFit(recipe, source);
    gold.labelled &&= prepareLabelled(call, gold.labelled, source, false).documents;
    const fingerprint = {
      model: await hashModel(source),
      data: await hashDocuments(documents),
      dev: await hashDocuments(gold.dev),
      test: await hashDocuments(gold.test),
      labelled: await hashDocuments(gold.labelled),
      hints: hashPhrases(gold.hints),
      rules: hashPhrases(options.rules ? await listedPhrases(options.rules, signal) : undefined),
      scoring: hashOf([ignore, labelMap, positive]),
    };
    const store = output === undefined ? undefined : await SweepStore.open(output, fingerprint, overwrite);
    const { state, best, ...rest } = await Session.run({ threads: source.threads, signal }, (session) => {
      // Settings that read the text alike, and round the frozen stages alike, share one set-up.
      const setups = new Map<string, Setup>();
      return runTrials(plans, seeds, store, call.warn, async (recipe, seed) => {
        const { frozenPrecision, trainingPrecision } = recipe.settings;
        const key = JSON.stringify([
          recipe.method.reading?.(recipe.settings, source.reader),
          recipe.method.learnsFrom,
          readingSettings(recipe.settings),
          frozenPrecision ?? trainingPrecision,
        ]);
        const setup = setups.get(key) ?? (await setUp(session, call, source, recipe, documents, gold));
        setups.set(key, setup);
        return runRecipe(setup, recipe, seed);
      });
    });
    const result = { ...rest, warnings: [...new Set(call.warnings)] };
    if (!state) return result;
    try {
      if (output !== undefined) await saveModel(state, join(output, BEST), { overwrite: true, signal });
    } catch (error) {
      await freeState(state);
      throw error;
    }
    return { ...result, best, model: modelOf(state) as ModelFor<Kind> };
  });
}
