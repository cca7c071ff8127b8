// One sitting of a lesson: all that it holds, from the claim on its folder to the model, until it is disposed of.
import { once } from 'node:events';
import { z } from 'zod';
import { withClaim } from '../../claim.js';
import { EngineScope } from '../../engine/index.js';
import { AcclimateError, emitWarning, type Warn } from '../../errors.js';
import { type Data, readAll, readDocuments } from '../../formats/index.js';
import { refuseOverlap } from '../../formats/overlap.js';
import { canBeReadTwice } from '../../formats/pipes.js';
import { Advice } from '../../lesson/advice.js';
import { broughtIn } from '../../lesson/bring-in.js';
import { LessonFolder, readHistory, type Stored } from '../../lesson/folder.js';
import { FORMAT_VERSION, type Header } from '../../lesson/history.js';
import { headNames, Learner } from '../../lesson/learner.js';
import { OpenLesson } from '../../lesson/lesson.js';
import { Passages } from '../../lesson/passages.js';
import { Tutor } from '../../lesson/tutor.js';
import type { Lesson } from '../../lesson/types.js';
import { chooseMethod } from '../../methods/index.js';
import { withModel } from '../../model/lend.js';
import type { ModelState } from '../../model/state.js';
import { controlShape, parseOptions } from '../../options.js';
import { statOf } from '../../paths.js';
import { TASKS } from '../../tasks/index.js';
import { ALONE } from '../../team.js';
import { readGuidelines } from '../../teachers/endpoint/prompt.js';
import type { Document, TaskName } from '../../text/document.js';
import { namesIn } from '../../text/labels.js';
import { checkFit } from '../../training/method-config.js';
import { withGrown } from '../../workspace/grow.js';
import { headFor, namesWanted, respelled } from '../../workspace/label-set.js';
import { taskShown } from '../gather.js';
import { prepareLabelled, resourcesFor } from '../open-workspace.js';
import { checkTeacher } from '../teacher.js';
import { TrainingCall } from '../training-call.js';
import { withAdviser, withHalfBudget } from './adviser.js';
import { finishLesson, presentNames } from './finish.js';
import type { TeachOptions } from './options.js';

type Options = TeachOptions<TaskName | undefined>;

export interface Life {
  /** Ends the sitting. */
  signal: AbortSignal;
  onOpen: (lesson: Lesson) => void;
  onFinished: (lesson: Lesson) => void;
  dispose: () => Promise<void>;
}

interface Opening {
  call: TrainingCall;
  options: Options;
  life: Life;
  loaded: ModelState;
  passages: Passages;
  warnings: Set<string>;
  warn: Warn;
}

/** From so many passages, a model learns how the text must be read. */
const SHOWN = 200;

/** With what the call brings in. Nothing is written until that has been checked. */
async function withFolder<T>(
  { call, options, loaded, warn }: Opening,
  { stored, labelled }: { stored: Stored | undefined; labelled: Document[] | undefined },
  work: (folder: LessonFolder) => Promise<T>,
): Promise<T> {
  const { task, spec } = loaded;
  const wanted = options.labelSet && namesWanted(options.labelSet, task);
  const gold =
    labelled && prepareLabelled(call, labelled, respelled(loaded, wanted ?? []), { addLabels: true, wanted });
  // A lesson that goes on has its types, and takes none from the model.
  const own = gold?.names.filter(
    (name) => !stored || gold.documents.some((document) => namesIn(document).includes(name)),
  );
  const names = wanted ?? own ?? (stored || spec.bare ? [] : loaded.names);
  const guidelines = options.guidelines && (await readGuidelines(options.guidelines));
  const header: Header = { formatVersion: FORMAT_VERSION, task: task.name, types: [...names] };
  const folder = await LessonFolder.open(options.output, stored ?? { header, events: [], bytes: 0 }, warn);
  try {
    const event = broughtIn(folder.ledger, task, names, gold?.documents ?? [], warn);
    if (event) await folder.commit(event);
    if (guidelines && !(await statOf(folder.fileOf('guidelines')))) await folder.setGuidelines(guidelines);
    else if (guidelines && guidelines !== folder.guidelines.trim())
      warn(`The lesson keeps its own guidelines, which differ. They are in ${folder.fileOf('guidelines')}.`);
    return await work(folder);
  } finally {
    await folder.close();
  }
}

async function sit({ call, options, life, loaded, passages, warnings, warn }: Opening, folder: LessonFolder) {
  const { ledger } = folder;
  const { signal } = life;
  const { seed = 0, units, ignore, positive, labelMap } = options;
  const source = respelled(loaded, [...ledger.types.keys(), ...ledger.merged.keys()]);
  const shown = [...passages.byId.values()].slice(0, SHOWN).map((text) => passages.documentOf(text));
  const growth = {
    documents: shown,
    names: headNames(source, [...ledger.types.keys()]),
    units: units ?? source.reader.units,
  };
  await EngineScope.run({ threads: source.threads, signal }, (scope) =>
    withGrown(scope, source, growth, seed, (start) =>
      withAdviser(call, { ...options, signal }, folder, async (adviser) => {
        const resources = await resourcesFor(scope, call, ALONE);
        const learner = await Learner.open(resources, start, source.spec.bare ? undefined : source, seed);
        const advising = {
          folder,
          passages,
          source,
          signal,
          warn,
          labelMap: () => presentNames(ledger, labelMap),
        };
        const advice = adviser && new Advice(adviser, advising);
        const tutor = new Tutor({ ledger, passages, learner, advice, seed, signal, warn });
        let finishing: Promise<unknown> | undefined;
        const lesson: Lesson = new OpenLesson({
          ...{ task: source.task, folder, passages, learner, tutor, warnings, signal, dispose: life.dispose },
          scoring: { ignore, positive },
          async finish(given) {
            const { onProgress = options.onProgress, signal: own } = parseOptions(
              z.strictObject(controlShape),
              given,
            );
            const control = { onProgress, signal: own ? AbortSignal.any([own, signal]) : signal };
            const teacher = withHalfBudget(options.teacher);
            const result = finishLesson(folder, source, { ...options, ...control, teacher, task: undefined });
            await (finishing = result);
            life.onFinished(lesson);
            return result;
          },
        });
        try {
          await tutor.begin();
          life.onOpen(lesson);
          if (!signal.aborted) await once(signal, 'abort');
        } finally {
          void life.dispose();
          await Promise.allSettled([tutor.stopped(), finishing]);
        }
      }),
    ),
  );
}

/** An input that can be read only once is kept, since `finish` reads it again. */
async function lasting<Given extends Data | undefined>(
  data: Given,
  read: (data: Data) => Promise<Document[]>,
): Promise<Given | Document[]> {
  return data === undefined || (await canBeReadTwice(data)) ? data : read(data);
}

export async function withSitting(given: Options, life: Life): Promise<void> {
  const { output, teacher, allowHosts } = given;
  const { signal } = life;
  await checkTeacher({ teacher, allowHosts });
  await refuseOverlap(output, given);
  const warnings = new Set<string>();
  function warn(message: string) {
    if (!warnings.has(message)) emitWarning(message);
    warnings.add(message);
  }
  await TrainingCall.run({ ...given, signal }, (call) =>
    withClaim(output, async () => {
      const stored = await readHistory(output);
      const reading = { ...call.reading, ignoreLabels: true };
      const readGold = (gold: Data) => call.readLabelled(gold);
      const options = {
        ...given,
        data: await lasting(given.data, (data) => readAll(data, reading)),
        test: await lasting(given.test, readGold),
        teacher:
          teacher && 'labels' in teacher ? { labels: await lasting(teacher.labels, readGold) } : teacher,
      };
      // A fault in it must not wait for the end.
      const test = options.test && (await readGold(options.test));
      const labelled = given.labelled === undefined ? undefined : await readGold(given.labelled);
      const task = stored
        ? TASKS[stored.header.task]
        : await taskShown(call, options, labelled ?? (test || undefined));
      const newHead = headFor(task ?? TASKS.tagging, given.scheme);
      await withModel(given.model, { ...call.loading, newHead }, async (loaded) => {
        if (
          stored &&
          [loaded.task.name, given.task ?? loaded.task.name].some((name) => name !== stored.header.task)
        ) {
          const message = `This lesson is for ${stored.header.task}. Give a model of that kind, or another output.`;
          throw new AcclimateError('WRONG_TASK', message, { file: output });
        }
        checkFit(chooseMethod(undefined, undefined), loaded);
        const passages = await Passages.read(readDocuments(options.data, reading), loaded.reader, signal);
        const opening = { call, options, life, loaded, passages, warnings, warn };
        await withFolder(opening, { stored, labelled }, (folder) => {
          call.warnings.forEach(warn);
          return sit(opening, folder);
        });
      });
    }),
  );
}
