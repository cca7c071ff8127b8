// The end of a lesson: `adapt`, on all of its answers.
import { EngineScope } from '../../engine/index.js';
import { AcclimateError } from '../../errors.js';
import type { LessonFolder } from '../../lesson/folder.js';
import type { Ledger } from '../../lesson/ledger.js';
import { type Model, modelOf } from '../../model/model.js';
import { type ModelState, weightsOf } from '../../model/state.js';
import { spellerOf } from '../../scoring/index.js';
import { renamed } from '../../workspace/label-set.js';
import { adapt, type AdaptOptions } from '../adapt.js';
import type { Result } from '../training-call.js';

/** From the call's own names for the types, and from their first names, to their present ones. */
export function presentNames(ledger: Ledger, given: Record<string, string> = {}): Record<string, string> {
  const present = (name: string) => {
    const key = ledger.keyOf(name) ?? ledger.heirOf(name);
    return key === undefined ? name : ledger.nameOf(key);
  };
  const firsts = [...ledger.types.keys(), ...ledger.merged.keys()].map((key) => [key, key]);
  // The answers are read with this too, so a present name is never renamed.
  const pairs = [...firsts, ...Object.entries(given)].filter(([from]) => ledger.keyOf(from) === undefined);
  return Object.fromEntries(
    pairs.map(([from, to]) => [from, present(to)] as const).filter(([from, to]) => from !== to),
  );
}

/** A model of its own, where the lesson has renamed any of the source's types. */
function renamedSource(source: ModelState, ledger: Ledger): Promise<Model> | undefined {
  const asKey = spellerOf(ledger.types.keys());
  const nameOf = (name: string) =>
    ledger.types.get(asKey(name)) ?? (ledger.keyOf(name) === undefined ? name : `former ${name}`);
  const state = renamed(source, nameOf);
  if (source.spec.bare || state === source) return undefined;
  return EngineScope.run({}, async (scope) => {
    const model = await scope.make('copyModel', { model: weightsOf(state) });
    const scheme = scope.keep(await scope.make('createScheme', state.scheme.tables));
    const network = { ...state.network, scheme, members: [{ model: scope.keep(model), group: 0 }] };
    return modelOf({
      ...state,
      network,
      reader: { ...state.reader, tokenizer: state.reader.tokenizer.share() },
    });
  });
}

/** `source` is under the types' keys. */
export async function finishLesson(
  folder: LessonFolder,
  source: ModelState,
  options: AdaptOptions,
): Promise<Result> {
  const { ledger } = folder;
  if (ledger.rows.size === 0)
    throw new AcclimateError(
      'NO_GOLD',
      'There are no answers to learn from yet. Answer some questions first.',
    );
  const labelMap = presentNames(ledger, options.labelMap);
  const isBriefed = options.teacher && 'url' in options.teacher && /\S/.test(folder.guidelines);
  const own = await renamedSource(source, ledger);
  try {
    return await adapt({
      ...options,
      ...(own && { model: own }),
      ...{
        task: ledger.header.task as never,
        labelSet: [...ledger.types.values()],
        labelled: folder.fileOf('answers'),
      },
      ...{ output: folder.fileOf('model'), report: folder.fileOf('report'), overwrite: true },
      labelMap: (options.test ?? options.teacher) && Object.keys(labelMap).length > 0 ? labelMap : undefined,
      guidelines: isBriefed ? folder.fileOf('guidelines') : undefined,
    });
  } finally {
    await own?.dispose();
  }
}
