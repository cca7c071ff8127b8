import { z } from 'zod';
import { openAny, taskSchema } from '../model/lend.js';
import { type ModelFor, modelOf } from '../model/model.js';
import { type LoadOptions, loadShape } from '../model/options.js';
import { parseOptions } from '../options.js';
import type { TaskName } from '../text/document.js';

const loadSchema = z.strictObject({
  name: z.string().min(1),
  task: taskSchema,
  maxQueue: z.int().min(1).optional(),
  ...loadShape,
});

/** Loads a tagger or a classifier from a folder, an export or the Hugging Face hub. */
export async function load<Kind extends TaskName | undefined = undefined>(
  name: string,
  options: LoadOptions & {
    task?: Kind;
    /** How many predictions may be under way at once. One more fails with QUEUE_FULL. */
    maxQueue?: number | undefined;
  } = {},
): Promise<ModelFor<Kind>> {
  const { maxQueue, ...rest } = parseOptions(loadSchema, { ...options, name });
  return modelOf(await openAny(name, rest), maxQueue) as ModelFor<Kind>;
}
