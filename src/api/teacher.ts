// From a call's teacher to its answers.
import { basename } from 'node:path';
import { z } from 'zod';
import { AcclimateError, emitWarning } from '../errors.js';
import { expandPattern, pathsOf } from '../formats/data.js';
import type { Reads } from '../formats/overlap.js';
import { withAnyModel } from '../model/lend.js';
import type { Model } from '../model/model.js';
import { findExport } from '../model/open-export.js';
import type { AnyState, ModelState } from '../model/state.js';
import { statOf } from '../paths.js';
import { lead } from '../team.js';
import { askAll, isNew } from '../teachers/ask.js';
import {
  type EndpointChoice,
  type TeacherChoice,
  type TeacherFunction,
  teacherSchema,
} from '../teachers/choice.js';
import { allowedAddress, teacherKey } from '../teachers/endpoint/address.js';
import { readGuidelines } from '../teachers/endpoint/prompt.js';
import { taughtByFile } from '../teachers/file.js';
import { functionAsker } from '../teachers/function.js';
import { endpointLog, functionLog } from '../teachers/kept.js';
import { answersOfModel, checkModel } from '../teachers/model.js';
import { chooseExamples, chooseTexts, MOST_CHECKS, shuffledGold } from '../teachers/questions.js';
import type { Pool, Syllabus } from '../teachers/syllabus.js';
import { inOrder, tally } from '../teachers/tally.js';
import { counted } from '../text/display.js';
import type { Document } from '../text/document.js';
import type { Taught } from '../workspace/taught.js';
import type { TrainingCall } from './training-call.js';

export const BUDGET = 500;
/** Of an endpoint's budget, the most that goes on checking it. */
const CHECKED_SHARE = 1 / 4;

export interface TeacherOptions {
  /** Labels the text: a file of labels, another model, a language model's endpoint, or a function. */
  teacher?: TeacherChoice | undefined;
  /** A text file that tells a language model how to label. */
  guidelines?: string | undefined;
  /** The hosts, besides this machine, that may be sent text. */
  allowHosts?: string[] | undefined;
}

export const teacherShape = {
  teacher: teacherSchema.optional(),
  guidelines: z.string().min(1).optional(),
  allowHosts: z.array(z.string().min(1)).optional(),
};

export interface TeacherContext {
  /** The user's model, before it is grown. */
  source: ModelState;
  names: readonly string[];
  open: boolean;
  labelled: Document[];
  /** In an MPI job, every rank calls it. */
  pool: Pool;
}

interface Asking {
  call: TrainingCall;
  syllabus: Syllabus;
  pool: Pool;
}

/** Before any work or download. */
export async function checkTeacher({ teacher, guidelines, allowHosts }: TeacherOptions): Promise<void> {
  if (teacher && 'url' in teacher) {
    allowedAddress(teacher.url, allowHosts);
    teacherKey();
    if (guidelines !== undefined) await readGuidelines(guidelines);
  } else if (guidelines !== undefined || allowHosts?.length) {
    const option = guidelines === undefined ? '--allow-host (allowHosts)' : '--guidelines (guidelines)';
    const message = `${option} is for a language model as the teacher. Give its address in --teacher (teacher.url), or leave this out.`;
    throw new AcclimateError('OPTION_INVALID', message);
  }
  for (const file of (teacher && 'labels' in teacher && pathsOf(teacher.labels)) || []) {
    if (file === '-' || (await statOf((await expandPattern(file))[0]))) continue;
    throw new AcclimateError('INPUT_NOT_FOUND', "The teacher's labels are not there. Check the path.", {
      file,
    });
  }
}

export const teacherReads = ({ teacher, guidelines }: TeacherOptions): Reads => ({ teacher, guidelines });

export const asksAboutText = ({ teacher }: TeacherOptions) => teacher !== undefined && !('labels' in teacher);

export async function withTeacherModel<T>(
  { options }: TrainingCall,
  model: string | Model,
  work: (teacher: AnyState) => Promise<T>,
): Promise<T> {
  const { signal, onProgress, threads, device } = options;
  const placed = typeof model === 'string' && { threads, ...(!(await findExport(model)) && { device }) };
  return withAnyModel(model, { signal, onProgress, ...placed }, work);
}

function askModel(model: string | Model, { call, syllabus, pool }: Asking): Promise<Taught> {
  const { signal, onProgress } = call.options;
  return withTeacherModel(call, model, async (teacher) => {
    checkModel(teacher, syllabus);
    const { labelled, warn } = syllabus;
    const questions = { checks: labelled, texts: await chooseTexts(pool, Infinity, labelled) };
    const options = { signal, onProgress, team: call.team, onWarning: warn };
    const answers = await answersOfModel(teacher, inOrder(questions), syllabus, options);
    const name = typeof model === 'string' && ((await statOf(model)) ? basename(model) : model);
    return tally(questions, answers, { kind: 'model', ...(name && { name }), reused: 0 });
  });
}

/** A call may make a second attempt, when it finds the checkpoint of another run. */
const begun = new WeakSet<TrainingCall>();

async function askFunction(teacher: TeacherFunction, { call, syllabus, pool }: Asking): Promise<Taught> {
  const { output, overwrite, resume } = call.options;
  const checks = shuffledGold(syllabus.labelled).slice(0, MOST_CHECKS);
  const questions = { checks, texts: await chooseTexts(pool, Infinity, syllabus.labelled) };
  const { answers, ...counts } = await lead(call.team, async () => {
    const [asker, all, isFirst] = [functionAsker(teacher, syllabus), inOrder(questions), !begun.has(call)];
    begun.add(call);
    const log = await functionLog(output, isFirst && overwrite === true && !resume);
    const requests = all.filter(isNew(asker, log)).length;
    const reused = all.length - requests;
    if (reused > 0 && isFirst && !resume)
      emitWarning(
        `Going on from the stopped run's ${counted(reused, 'answer')}. If the teacher has changed, give overwrite: true.`,
      );
    return {
      answers: await askAll(asker, all, log, call.options).finally(() => log.close()),
      reused,
      requests,
    };
  });
  return tally(questions, answers, { kind: 'function', ...counts });
}

async function askEndpoint(
  choice: EndpointChoice,
  options: TeacherOptions,
  { call, syllabus, pool }: Asking,
): Promise<Taught> {
  const { budget = BUDGET } = choice;
  const { output, signal } = call.options;
  const gold = shuffledGold(syllabus.labelled);
  const examples = chooseExamples(gold);
  const checks = gold
    .filter((each) => !examples.includes(each))
    .slice(0, Math.min(MOST_CHECKS, CHECKED_SHARE * budget));
  const questions = { checks, texts: await chooseTexts(pool, budget - checks.length, syllabus.labelled) };
  const { answers, ...facts } = await lead(call.team, async () => {
    const { openEndpoint } = await import('../teachers/endpoint/index.js');
    const guidelines = options.guidelines && (await readGuidelines(options.guidelines));
    const endpoint = await openEndpoint(choice, syllabus, {
      allowHosts: options.allowHosts,
      guidelines,
      examples,
      signal,
    });
    const { name, chat } = endpoint;
    const [all, log] = [inOrder(questions), await endpointLog(output, name, call.warn)];
    const reused = all.length - all.filter(isNew(endpoint, log)).length;
    chat.allowance = budget - reused;
    const answers = await askAll(endpoint, all, log, call.options).finally(() => log.close());
    return { answers, name, reused, ...chat.used };
  });
  return tally(questions, answers, { kind: 'endpoint', ...facts });
}

export async function askTeacher(
  call: TrainingCall,
  options: TeacherOptions,
  { source, names, open, labelled, pool }: TeacherContext,
): Promise<Taught> {
  const { teacher } = options;
  if (!teacher) throw new AcclimateError('OPTION_INVALID', 'Give a teacher.');
  const labelMap = { [source.scheme.outside]: 'O', ...call.options.labelMap };
  const { task, reader } = source;
  const syllabus = { task, names, open, labelled, labelMap, markers: reader.markers, warn: call.warn };
  const asking = { call, syllabus, pool };
  if (typeof teacher === 'function') return askFunction(teacher, asking);
  if ('labels' in teacher) return taughtByFile(await call.readLabelled(teacher.labels), syllabus);
  return 'model' in teacher ? askModel(teacher.model, asking) : askEndpoint(teacher, options, asking);
}
