// What `adapt` learns from besides the text: the user's labels and a teacher's, under the names that are wanted.
import { AcclimateError } from '../errors.js';
import { pathsOf } from '../formats/data.js';
import { canBeReadTwice } from '../formats/pipes.js';
import { mostUseful, POOL_TOKENS, withoutLabelled } from '../methods/useful.js';
import type { ModelState } from '../model/state.js';
import { startStage } from '../progress.js';
import { listLabels } from '../scoring/index.js';
import { type Task, taskOf, TASKS } from '../tasks/index.js';
import type { Document, Documents } from '../text/document.js';
import { prepareGold } from '../workspace/gold.js';
import type { Growth } from '../workspace/grow.js';
import { sampleDocuments } from '../workspace/sample.js';
import type { Knowledge } from '../workspace/workspace.js';
import { prepareLabelled } from './open-workspace.js';
import { askTeacher, type TeacherOptions } from './teacher.js';
import type { TrainingCall } from './training-call.js';

/** For a bare encoder: what the call, its labels or its teacher's file show. */
export async function taskShown(
  call: TrainingCall,
  { teacher }: TeacherOptions,
  labelled: Document[] | undefined,
): Promise<Task | undefined> {
  if (call.options.task) return TASKS[call.options.task];
  if (labelled) return taskOf(labelled);
  const file = teacher && 'labels' in teacher && pathsOf(teacher.labels) ? teacher.labels : undefined;
  return file && (await canBeReadTwice(file)) ? taskOf(await call.readLabelled(file)) : undefined;
}

/** The sentences that a teacher may be asked about. */
export async function poolOf(call: TrainingCall, { reader }: ModelState, data: Documents) {
  const sampling = { tokens: POOL_TOKENS, seed: 0, mostSentenceTokens: null };
  const advance = startStage(call.options, 'read');
  return (await sampleDocuments(data, reader, sampling, advance, call.team)).documents;
}

export async function gather(
  call: TrainingCall,
  options: TeacherOptions & { addLabels: boolean },
  source: ModelState,
  given: Knowledge,
  pool: Document[],
): Promise<{ known: Knowledge; growth: Growth | undefined }> {
  const { bare } = source.spec;
  const wanted = given.labelSet;
  const naming = { addLabels: options.addLabels, wanted };
  const own = given.labelled && prepareLabelled(call, given.labelled, source, naming);
  const labelled = own?.documents;
  let names = own?.names ?? wanted ?? (bare ? [] : source.names);
  let taught;
  if (options.teacher) {
    taught = await askTeacher(call, options, {
      ...{ source, names, labelled: labelled ?? [] },
      open: !wanted && (bare || options.addLabels),
      pool: async (count) => {
        const left = withoutLabelled(pool, labelled ?? []);
        return count === Infinity ? left : mostUseful(source, names, left, count, call.options);
      },
    });
    if (taught.documents.length > 0) {
      const named = prepareGold(taught.documents, source.task, {
        ...{ known: names, addLabels: bare || options.addLabels, closed: wanted !== undefined },
        // The teacher's labels are renamed already, and one that is mapped to itself is meant.
        labelMap: Object.fromEntries(Object.values(call.options.labelMap ?? {}).map((name) => [name, name])),
        warn: call.warn,
      });
      [taught, names] = [{ ...taught, documents: named.documents }, named.names];
    }
  }
  const documents = [...(labelled ?? []), ...(taught?.documents ?? [])];
  const had = new Set(bare ? [] : source.names);
  const added = names.filter((name) => !had.has(name));
  if (added.length > 0 && documents.length === 0 && !given.hints) {
    const message = `Nothing shows the new labels (${listLabels(added)}). Give examples as "labelled", a teacher, or hints that name them.`;
    throw new AcclimateError('NOTHING_TO_LEARN', message);
  }
  const grows = bare || added.length > 0 || names.length < had.size;
  return {
    known: { ...given, labelled, taught },
    growth: grows ? { documents, names, units: call.options.units } : undefined,
  };
}

/** A missing or unreadable path fails here, before the model is downloaded. */
export async function opened(documents: AsyncGenerator<Document>): Promise<AsyncIterable<Document>> {
  const first = await documents.next();
  return (async function* () {
    if (first.done) return;
    yield first.value;
    yield* documents;
  })();
}
