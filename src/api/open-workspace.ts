// From a call's options to its workspace.
import { type EngineScope, localSizeOf } from '../engine/index.js';
import { openStore } from '../engine/store.js';
import type { Data } from '../formats/index.js';
import type { WordList } from '../model/options.js';
import { listedPhrases, openRules } from '../model/reading.js';
import { type ModelState, withCuts } from '../model/state.js';
import type { Team } from '../team.js';
import type { Document, Documents } from '../text/document.js';
import type { MethodConfig } from '../training/method-config.js';
import { readingSettings } from '../training/settings.js';
import type { Resources } from '../workspace/corpus.js';
import { prepareGold } from '../workspace/gold.js';
import { readerFor } from '../workspace/habits.js';
import { type Knowledge, Workspace } from '../workspace/workspace.js';
import type { TrainingCall } from './training-call.js';

export async function readKnowledge(
  call: TrainingCall,
  { labelled, hints }: { labelled?: Data | undefined; hints?: WordList | undefined },
) {
  return {
    labelled: labelled === undefined ? undefined : await call.readLabelled(labelled),
    hints: hints === undefined ? undefined : await listedPhrases(hints, call.options.signal),
  };
}

/** A `labelSet` is in `wanted`, as the source's task takes it. */
export function prepareLabelled(
  call: TrainingCall,
  documents: Document[],
  source: ModelState,
  { addLabels = false, wanted }: { addLabels?: boolean; wanted?: readonly string[] | undefined } = {},
) {
  const { bare } = source.spec;
  return prepareGold(documents, source.task, {
    labelMap: { [source.scheme.outside]: 'O', ...call.options.labelMap },
    known: wanted ?? (bare ? [] : source.names),
    addLabels: bare || addLabels,
    closed: wanted !== undefined,
    warn: call.warn,
  });
}

/** `team` is what shares the corpora: the call's, or this rank alone. */
export async function resourcesFor(scope: EngineScope, call: TrainingCall, team: Team): Promise<Resources> {
  return { scope, team, store: await openStore(scope, call.options, localSizeOf(call.team)) };
}

export async function openWorkspace(
  resources: Resources,
  call: TrainingCall,
  original: ModelState,
  { method, settings, cuts }: MethodConfig,
  data: Documents,
  known: Knowledge,
): Promise<Workspace> {
  const { signal, onProgress, report, rules: listed, ignore, labelMap, positive } = call.options;
  const rules = listed ? await openRules(listed, original, signal) : original.rules;
  const gold = [...(known.labelled ?? []), ...(known.taught?.documents ?? [])];
  const shown = readerFor({ ...original.reader, cuts }, gold, false);
  const reader = { ...shown, ...method.reading?.(settings, shown) };
  return Workspace.open(resources, withCuts({ ...original, reader, rules }, cuts), data, known, {
    ...readingSettings(settings),
    keptFor:
      (known.hints ?? known.labelSet ?? method.learnsFrom)
        ? 'training'
        : report === undefined
          ? undefined
          : 'quotes',
    scoring: { ignore, labelMap, positive, only: known.labelSet },
    control: { signal, onProgress },
    warn: call.warn,
  });
}
