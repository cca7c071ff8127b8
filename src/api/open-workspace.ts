// Brings a call's text, gold and hints into the engine, for the runs that then share them.
import { localSizeOf, type EngineScope } from '../engine/index.js';
import { openStore } from '../engine/store.js';
import { AcclimateError } from '../errors.js';
import { type Data, type ListedPhrase } from '../formats/index.js';
import { listedPhrases, openRules } from '../model/open.js';
import type { WordList } from '../model/options.js';
import { type ModelState, namesOf, withCuts } from '../model/state.js';
import { readerFor } from '../workspace/habits.js';
import { Hints } from '../tasks/hints.js';
import type { Team } from '../team.js';
import { counted } from '../text/display.js';
import type { Document } from '../text/document.js';
import { Corpus, type Resources } from '../workspace/corpus.js';
import type { Setup } from '../training/run-method.js';
import { prepareGold } from '../workspace/gold.js';
import { withoutTrained } from '../workspace/held-out.js';
import type { MethodConfig } from '../training/method-config.js';
import { readingSettings, Target } from '../workspace/workspace.js';
import type { TrainingCall } from './training-call.js';

export interface Given {
  dev: Document[] | undefined;
  test: Document[] | undefined;
  labelled?: Document[] | undefined;
  /** Gold that is trained on as the data itself. */
  trained?: Document[] | undefined;
  hints?: ListedPhrase[] | undefined;
}

export async function readKnowledge(
  call: TrainingCall,
  { labelled, hints }: { labelled?: Data | undefined; hints?: WordList | undefined },
) {
  return {
    labelled: labelled === undefined ? undefined : await call.readLabelled(labelled),
    hints: hints === undefined ? undefined : await listedPhrases(hints, call.options.signal),
  };
}

export function prepareLabelled(
  call: TrainingCall,
  documents: Document[],
  source: ModelState,
  addLabels: boolean,
) {
  const labelMap = { [source.scheme.outside]: 'O', ...call.options.labelMap };
  const options = { labelMap, known: namesOf(source), addLabels, warn: call.warn };
  return prepareGold(documents, source.spec.task, options);
}

function heldOut(call: TrainingCall, name: 'dev' | 'test', given: Given): Document[] | undefined {
  const [held, trained] = [given[name], given.labelled ?? given.trained];
  if (!held || !trained) return held;
  const { documents, left } = withoutTrained(held, trained);
  if (left.documents + left.sentences === 0) return held;
  if (!documents.some(({ spans, label }) => spans ?? label)) {
    call.warn(`All of ${name} is also trained on, so it was not used. Give other documents as ${name}.`);
    return undefined;
  }
  const parts = [counted(left.documents, 'document'), counted(left.sentences, 'sentence')];
  const what = parts.filter((part) => !part.startsWith('0')).join(' and ');
  call.warn(`Left out of ${name}, since the same text is trained on with its gold: ${what}.`);
  return documents;
}

/** `team` is what shares the corpora: the call's, or this rank alone. */
export async function resourcesFor(scope: EngineScope, call: TrainingCall, team: Team): Promise<Resources> {
  return { scope, team, store: await openStore(scope, call.options, localSizeOf(call.team)) };
}

export async function setUp(
  resources: Resources,
  call: TrainingCall,
  original: ModelState,
  { method, settings, cuts }: MethodConfig,
  data: AsyncIterable<Document> | Iterable<Document>,
  given: Given,
): Promise<Setup> {
  const { signal, onProgress, report, rules: listed } = call.options;
  const rules = listed ? await openRules(listed, original, signal) : original.rules;
  const control = { signal, onProgress };
  const hints = given.hints && new Hints(given.hints, namesOf(original), cuts);
  const { denoise, sampling } = readingSettings(settings);
  const quotes = report !== undefined;
  const taught = readerFor({ ...original.reader, cuts }, given.labelled ?? [], false);
  const reader = { ...taught, ...method.reading?.(settings, taught) };
  const target = await Target.read(resources, withCuts({ ...original, reader, rules }, cuts), data, {
    ...control,
    denoise,
    sampling: sampling && { ...sampling, hints: cuts === 1 ? undefined : hints },
    keptFor: (hints ?? method.learnsFrom) ? 'training' : quotes ? 'quotes' : undefined,
    warn: call.warn,
  });
  const labelled = given.labelled && (await Corpus.read(resources, given.labelled, target.source.reader));
  if (labelled?.size.units === 0)
    throw new AcclimateError('EMPTY_CORPUS', 'The labelled documents hold no text. Check the paths.');
  const dev = await call.openGold(resources, target.source, heldOut(call, 'dev', given), settings.denoise);
  const test = await call.openGold(resources, target.source, heldOut(call, 'test', given));
  return { scope: resources.scope, original, target, dev, test, hints, labelled, quotes, control };
}
