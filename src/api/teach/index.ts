import { onAbort } from '../../abort.js';
import { emitWarning, messageOf } from '../../errors.js';
import type { Lesson } from '../../lesson/types.js';
import { parseOptions } from '../../options.js';
import { realDestination } from '../../paths.js';
import type { TaskName } from '../../text/document.js';
import { type TeachOptions, teachSchema } from './options.js';
import { withSitting } from './sitting.js';

/** By folder. A lesson that has been finished gives way to the next one there, as a script would expect. */
const finished = new Map<string, WeakRef<Lesson>>();

/** Opens a lesson, in which a person answers questions and the model learns as they do. */
export async function teach<Kind extends TaskName | undefined = undefined>(
  given: TeachOptions<Kind>,
): Promise<Lesson<Kind>> {
  const options = parseOptions(teachSchema, given);
  const folder = await realDestination(options.output).catch(() => options.output);
  await finished.get(folder)?.deref()?.dispose();
  finished.delete(folder);
  const closing = new AbortController();
  const stopListening = onAbort(options.signal, () => closing.abort(options.signal?.reason));
  if (options.signal?.aborted) closing.abort(options.signal.reason);
  return new Promise((resolve, reject) => {
    let isOpen = false;
    const ended: Promise<void> = withSitting(options, {
      signal: closing.signal,
      onOpen(lesson) {
        isOpen = true;
        resolve(lesson as Lesson<Kind>);
      },
      onFinished: (lesson) => finished.set(folder, new WeakRef(lesson)),
      dispose() {
        closing.abort();
        return ended;
      },
    })
      .catch((error: unknown) => {
        if (!isOpen) throw error;
        emitWarning(messageOf(error));
      })
      .catch(reject)
      .finally(stopListening);
  });
}
