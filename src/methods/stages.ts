// A teacher, hints and labels serve every method, as stages after it. Each overrules those before it.
import { AcclimateError } from '../errors.js';
import { documentsIn } from '../pipeline/blocks.js';
import { listLabels } from '../scoring/index.js';
import { keptIn, namesIn } from '../text/labels.js';
import { fit } from '../training/fit.js';
import { predictIn } from '../training/passes.js';
import type { Fitted, Method, Run } from '../training/run.js';
import { type FitSettings, frozenDepth } from '../training/settings.js';
import { applyHints, fitCorrected, type Corrected, uncorrected, unchanged } from './corrections.js';
import { FINE_TUNING, joined, nextRun, stageOn } from './later-stage.js';
import { isRelabelled, taughtIn } from './old-labels.js';
import { withReplay } from './overrule.js';
import { fitGold, goldTerms } from './supervised.js';
import { thenTaught } from './taught.js';
import { sourcePredictions } from './terms.js';

/**
 * Most sentences already obey their corrected labels. Without dropout, their loss is too small to need a backward pass.
 * These are part of every named method, and so stay the same between releases. Change auto's in its own defaults.
 */
export const CORRECTING = {
  epochs: 3,
  learningRate: 3e-5,
  batchSize: 16,
  ...FINE_TUNING,
  dropout: false,
  negligibleLoss: 0.05,
  patience: 3,
  fewestSteps: 0,
  headRate: 1,
} as const;

const LABELLED = { steps: 120, fewestEpochs: 3, mostEpochs: 20 };
/** New types need more, for which there is time, since the source's labels are then not corrected first. */
const RELABELLED = { ...LABELLED, steps: 200 };
const SEEDED = { steps: 60, fewestEpochs: 2, mostEpochs: 20 };

/** Without its outputs, a tagger would give a type's entities its second choice. So they are taught as no entity. */
async function thenLeftOut(first: Run, given: FitSettings, earlier: Fitted): Promise<Fitted> {
  const { workspace, source } = first;
  const { original } = workspace.known;
  if (!original || !source.reader.units || workspace.changes.dropped.length === 0) return earlier;
  if (taughtIn(workspace).length > 0) return earlier;
  const settings = {
    ...given,
    ...CORRECTING,
    learningRate: given.labelledLearningRate,
    headRate: given.headRate,
  };
  const run = nextRun(first, earlier, 'method', settings);
  const rows = await predictIn(run, original, documentsIn(run.corpus.blocks));
  const wanted = (name: string) => source.names.includes(name);
  const corrected: Corrected = new Map(
    rows.map(({ document, prediction }) => [document, keptIn(prediction, wanted)]),
  );
  run.decide("Trained on the source's own entities, without the types that are left out.");
  return joined(earlier, await fitCorrected(run, settings, await sourcePredictions(run), corrected));
}

/** Whether the hints name labels that nothing else shows. */
function hasSeeds({ workspace }: Run): boolean {
  const shown = new Set(taughtIn(workspace).flatMap(namesIn));
  const unseen = new Set(workspace.changes.added.filter((name) => !shown.has(name)));
  return [...(workspace.hints?.all ?? [])].some(({ labels }) => labels.some((label) => unseen.has(label)));
}

async function thenHints(first: Run, given: FitSettings, earlier: Fitted): Promise<Fitted> {
  const { workspace, source, scope } = first;
  const { hints: applied, teacher } = earlier.diagnostics ?? {};
  if (!workspace.hints || (applied && !teacher?.used)) return earlier;
  const settings = { ...given, ...CORRECTING };
  const run = nextRun(first, earlier, 'hints', settings);
  const rows = await sourcePredictions(run);
  const knowsNothing = source.spec.bare && earlier.keptEpoch === 0;
  const corrected: Corrected = knowsNothing
    ? new Map(rows.map(({ document, prediction }) => [document, keptIn(prediction, () => false)]))
    : uncorrected(rows);
  const { hinted, counts: hints } = applyHints(run, workspace.hints, rows, corrected);
  if (!hasSeeds(first))
    return joined(earlier, {
      ...(await fitCorrected(run, settings, rows, corrected)),
      diagnostics: { hints },
    });

  // Elsewhere, the new labels' other phrases would be taught as nothing. Only old classes need examples from there.
  const others = rows.filter(({ document }) => !hinted.has(document) && source.task.exclusive);
  const seeded = [...hinted, ...others.slice(0, hinted.size).map(({ document }) => document)];
  if (hinted.size === 0)
    throw new AcclimateError(
      'NOTHING_TO_LEARN',
      'No hint matches the text, so nothing shows the new labels.',
    );
  const corpus = await workspace.read(
    scope,
    seeded.map((document) => ({ ...document, ...corrected.get(document) })),
  );
  const [own, ownSettings] = await stageOn(first, given, earlier, { name: 'hints', corpus, length: SEEDED });
  const terms = await goldTerms({ ...own, warn: () => undefined });
  first.decide(`The hints seeded new labels, in ${hinted.size} places of the text.`);
  const later = await fit(own, ownSettings, { terms: () => terms });
  return joined(earlier, { ...later, outputs: undefined, diagnostics: { hints } });
}

async function thenLabelled(first: Run, given: FitSettings, earlier: Fitted): Promise<Fitted> {
  const { labelled: corpus } = first.workspace;
  if (!corpus) return earlier;
  const [run, settings] = await stageOn(first, given, earlier, {
    name: 'labelled',
    corpus,
    length:
      given.relabel && isRelabelled(first.workspace) && !earlier.diagnostics?.teacher?.used
        ? RELABELLED
        : LABELLED,
  });
  const teacher = earlier.diagnostics?.teacher;
  const { overruled, conventions = [] } = teacher ?? {};
  for (const form of conventions)
    first.decide(`The teacher marks phrases ${form}, and the labels do not, so those marks were taken out.`);
  if (overruled?.length) first.decide(`The labels overruled the teacher on ${listLabels(overruled)}.`);
  const later = await fitGold(
    run,
    settings,
    teacher?.replayed ? (gold) => withReplay(first, gold, teacher) : undefined,
  );
  first.decide(
    `Then trained on the ${corpus.size.sentences} labelled sentences, for ${later.epochs.length} epochs.`,
  );
  return joined(earlier, { ...later, outputs: undefined });
}

/** A method that was undone gives back the source as it was, without the method's temperature. */
async function fitMethod(method: Method, run: Run, settings: FitSettings): Promise<Fitted> {
  const { workspace, source } = run;
  const loses = source.reader.units !== undefined && workspace.changes.dropped.length > 0;
  const replaced = isRelabelled(workspace) || hasSeeds(run) || loses;
  if (source.spec.bare || (method.name === 'auto' && settings.relabel && replaced)) {
    if (!source.spec.bare)
      run.decide(`The source's labels are being changed, so they were not corrected first.`);
    return unchanged(run);
  }
  const fitted = await method.fit(run, settings);
  return fitted.keptEpoch === 0 ? { ...fitted, temperature: source.network.temperature } : fitted;
}

export function withStages(method: Method): Method {
  return {
    ...method,
    async fit(run, settings) {
      const { workspace, source, stage } = run;
      await workspace.refreeze(stage.depth);
      let fitted = await fitMethod(method, run, settings);
      const { labelled, taught } = workspace.known;
      const { added, dropped } = workspace.changes;
      if (labelled ?? taught ?? added.length + dropped.length > 0)
        await workspace.refreeze(frozenDepth(settings, source.spec.architecture.layers));
      const later = { ...run, stage: { ...stage, depth: workspace.depth } };
      for (const next of [thenLeftOut, thenTaught, thenHints, thenLabelled])
        fitted = await next(later, settings, fitted);
      if (run.source.spec.bare && fitted.keptEpoch === 0)
        throw new AcclimateError(
          'NOTHING_TO_LEARN',
          'Nothing was taught to the bare encoder. Give it labels.',
        );
      return fitted;
    },
  };
}
