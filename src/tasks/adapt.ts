import { z } from 'zod';
import type { Task } from '../checkpoint/index.js';
import { Session } from '../engine/index.js';
import { type Data, dataSchema, readDocuments } from '../formats/index.js';
import { chooseRecipe, type MethodChoice, presetSchema } from '../methods/index.js';
import { withModel } from '../model/load.js';
import { checkModelOutput } from '../model/save.js';
import type { ModelState } from '../model/state.js';
import { parseOptions } from '../options.js';
import type { Document } from '../text/document.js';
import { checkFit, runRecipe, type Setup } from '../training/experiment.js';
import type { Recipe } from '../training/recipe.js';
import { seedSchema } from '../training/settings.js';
import { readingSettings, Target } from '../training/target.js';
import { Call, type CommonOptions, commonShape, type Result } from './common.js';

export interface AdaptOptions<Kind extends Task | undefined = undefined> extends CommonOptions<Kind> {
  /** Its text is trained on. Its labels, if any, are never read. */
  data: Data;
  method: MethodChoice;
  /** The paper's exact setting, under any that `method` gives. */
  preset?: 'paper' | undefined;
  seed?: number | undefined;
}

export const adaptShape = {
  ...commonShape,
  data: dataSchema,
  method: z.unknown().optional(),
  preset: presetSchema,
};
const schema = z.strictObject({ ...adaptShape, seed: seedSchema.default(0) });

/** A missing or unreadable path fails here, before the model is downloaded. */
async function opened(documents: AsyncGenerator<Document>): Promise<AsyncIterable<Document>> {
  const first = await documents.next();
  return (async function* () {
    if (first.done) return;
    yield first.value;
    yield* documents;
  })();
}

export async function setUp(
  session: Session,
  call: Call,
  original: ModelState,
  { method, settings }: Recipe,
  data: AsyncIterable<Document> | Iterable<Document>,
  gold: Awaited<ReturnType<Call['readGold']>>,
): Promise<Setup> {
  const { signal, onProgress } = call.options;
  const control = { signal, onProgress };
  const reader = { ...original.reader, ...method.reading?.(settings, original.reader) };
  const { denoise, sampling } = readingSettings(settings);
  const target = await Target.read(session, { ...original, reader }, data, {
    ...control,
    denoise,
    sampling,
    keepText: method.supervised === true,
    warn: call.warn,
  });
  const dev = await call.openGold(session, target.source, gold.dev, denoise);
  const test = await call.openGold(session, target.source, gold.test);
  return { session, original, target, dev, test, control };
}

/** Adapts a tagger or a classifier to unlabelled text. */
export async function adapt<Kind extends Task | undefined = undefined>(
  given: AdaptOptions<Kind>,
): Promise<Result<Kind>> {
  const { data, method, preset, seed, ...options } = parseOptions(schema, given);
  const recipe = chooseRecipe(method, preset);
  const call = new Call(options);
  if (options.output !== undefined) await checkModelOutput(options.output, options.overwrite);
  const gold = await call.readGold();
  const reading = readDocuments(data, { ...call.reading, ignoreLabels: true });
  try {
    const documents = await opened(reading);
    return await withModel(options.model, options, async (source) => {
      checkFit(recipe, source);
      const outcome = await Session.run(
        { threads: source.threads, signal: options.signal },
        async (session) =>
          runRecipe(await setUp(session, call, source, recipe, documents, gold), recipe, seed),
      );
      return call.finish<Kind>(outcome);
    });
  } finally {
    await reading.return(undefined);
  }
}
