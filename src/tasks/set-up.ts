// Brings a call's text, gold and hints into the engine, for the runs that then share them.
import { localSizeOf, type Session } from '../engine/index.js';
import { openStore } from '../engine/store.js';
import { AcclimateError } from '../errors.js';
import { type Data, type ListedPhrase } from '../formats/index.js';
import { listedPhrases, openRules } from '../model/open.js';
import type { WordList } from '../model/options.js';
import { type ModelState, namesOf } from '../model/state.js';
import { Hints } from '../pipeline/hints.js';
import type { Team } from '../team.js';
import type { Document } from '../text/document.js';
import { Corpus, type Home } from '../training/corpus.js';
import type { Setup } from '../training/experiment.js';
import { prepareGold } from '../training/gold.js';
import type { Recipe } from '../training/recipe.js';
import { readingSettings, Target } from '../training/target.js';
import type { Call } from './common.js';

export interface Given {
  dev: Document[] | undefined;
  test: Document[] | undefined;
  labelled?: Document[] | undefined;
  hints?: ListedPhrase[] | undefined;
}

export async function readKnowledge(
  call: Call,
  { labelled, hints }: { labelled?: Data | undefined; hints?: WordList | undefined },
) {
  return {
    labelled: labelled === undefined ? undefined : await call.readLabelled(labelled),
    hints: hints === undefined ? undefined : await listedPhrases(hints, call.options.signal),
  };
}

export function prepareLabelled(call: Call, documents: Document[], source: ModelState, addLabels: boolean) {
  const options = { labelMap: call.options.labelMap, known: namesOf(source), addLabels, warn: call.warn };
  return prepareGold(documents, source.checkpoint.task, options);
}

/** A score on text that was trained on with its labels would flatter the model. */
export function warnOfLeaks(call: Call, { labelled = [], ...held }: Given): void {
  const texts = new Set(labelled.map(({ text }) => text));
  for (const name of ['dev', 'test'] as const) {
    const shared = held[name]?.filter(({ text }) => texts.has(text)).length ?? 0;
    if (shared > 0)
      call.warn(
        `${shared} document(s) of ${name} are also among the labelled ones, which flatters its score.`,
      );
  }
}

/** `team` is what shares the corpora: the call's, or this rank alone. */
export async function homeFor(session: Session, call: Call, team: Team): Promise<Home> {
  return { session, team, store: await openStore(session, call.options, localSizeOf(call.team)) };
}

export async function setUp(
  home: Home,
  call: Call,
  original: ModelState,
  { method, settings }: Recipe,
  data: AsyncIterable<Document> | Iterable<Document>,
  given: Given,
): Promise<Setup> {
  const { signal, onProgress, report, rules: listed } = call.options;
  const rules = listed ? await openRules(listed, original, signal) : original.rules;
  const control = { signal, onProgress };
  const hints = given.hints && new Hints(given.hints, namesOf(original));
  const quotes = report !== undefined;
  const reader = { ...original.reader, ...method.reading?.(settings, original.reader) };
  const target = await Target.read(home, { ...original, reader, rules }, data, {
    ...control,
    ...readingSettings(settings),
    keptFor: (hints ?? method.learnsFrom) ? 'training' : quotes ? 'quotes' : undefined,
    warn: call.warn,
  });
  const labelled = given.labelled && (await Corpus.read(home, given.labelled, target.source.reader));
  if (labelled?.size.units === 0)
    throw new AcclimateError('EMPTY_CORPUS', 'The labelled documents hold no text. Check the paths.');
  warnOfLeaks(call, given);
  const dev = await call.openGold(home, target.source, given.dev, settings.denoise);
  const test = await call.openGold(home, target.source, given.test);
  return { session: home.session, original, target, dev, test, hints, labelled, quotes, control };
}
