// Puts many questions to a teacher that takes them one by one.
import { onAbort } from '../abort.js';
import { AcclimateError, throwIfAborted } from '../errors.js';
import { pacer } from '../pace.js';
import { type Control, startStage } from '../progress.js';
import type { Document } from '../text/document.js';
import type { AnswerLog } from './answer-log.js';
import { type Answer, UNUSABLE } from './forms.js';

const IN_FLIGHT = 4;
/** Before any usable one. */
const MOST_UNUSABLE = 20;
const MOST_UNANSWERED_IN_A_ROW = 5;
const GRACE_MILLISECONDS = 1000;

/** The teacher did not answer about this text, and may about others. */
export class Unanswered extends AcclimateError {
  constructor(
    message: string,
    /** Whether the teacher is to blame, so that several in a row end the run. */
    readonly isFault = true,
  ) {
    super('TEACHER_FAILED', message);
  }
}

export interface Asker {
  /** A hash of all that the answer depends on. */
  keyOf(document: Document): string;
  ask(document: Document, signal: AbortSignal | undefined): Promise<Answer>;
  /** About how many a question takes. */
  tokensOf?(document: Document): number;
  /** What to do when no answer is usable. */
  readonly remedy: string;
}

/** Lends `work` a signal that fires a moment after `signal`, so that an answer which is nearly there is not lost. */
export async function withGrace<T>(
  signal: AbortSignal | undefined,
  work: (late: AbortSignal) => Promise<T>,
): Promise<T> {
  throwIfAborted(signal);
  const late = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const stopListening = onAbort(signal, () => (timer = setTimeout(() => late.abort(), GRACE_MILLISECONDS)));
  try {
    return await work(late.signal);
  } finally {
    stopListening();
    clearTimeout(timer);
  }
}

export const isNew = (asker: Asker, log: AnswerLog) => (document: Document) =>
  !log.get(asker.keyOf(document));

/**
 * The answers, in the order of `documents`. A fault of the set-up must not be remembered as the teacher's answer, so
 * an unusable one is kept only once there is a usable one, and a missing one only once the asking has succeeded.
 */
export async function askAll(
  asker: Asker,
  documents: readonly Document[],
  log: AnswerLog,
  control: Control,
): Promise<Answer[]> {
  const keys = documents.map((document) => asker.keyOf(document));
  const waiting = [...keys.keys()].filter((index) => !log.get(keys[index]));
  const [unusable, unanswered] = [new Map<string, Answer>(), [] as string[]];
  let works = keys.some((key) => log.get(key)?.labels);
  let [inARow, lastSilence]: [number, Unanswered | undefined] = [0, undefined];
  const useless = () =>
    unusable.size === 0 && lastSilence
      ? lastSilence
      : new AcclimateError('TEACHER_FAILED', `None of the teacher's answers could be used. ${asker.remedy}`);

  const tokens =
    asker.tokensOf && waiting.reduce((sum, index) => sum + (asker.tokensOf?.(documents[index]) ?? 0), 0);
  const onProgress: Control['onProgress'] = (progress) =>
    control.onProgress?.(progress.done === 0 && tokens ? { ...progress, tokens } : progress);
  const advance = waiting.length > 0 ? startStage({ onProgress }, 'ask', waiting.length) : undefined;
  const pace = pacer(control.signal);

  async function askOne(index: number): Promise<void> {
    try {
      const answer = await asker.ask(documents[index], control.signal);
      [inARow, works] = [0, works || answer.labels !== undefined];
      unusable.set(keys[index], answer);
    } catch (error) {
      if (!(error instanceof Unanswered) || (error.isFault && ++inARow >= MOST_UNANSWERED_IN_A_ROW))
        throw error;
      if (error.isFault || !lastSilence) lastSilence = error;
      unanswered.push(keys[index]);
    }
    if (works) {
      for (const [key, answer] of unusable) log.add(key, answer);
      unusable.clear();
    } else if (unusable.size >= MOST_UNUSABLE) throw useless();
    advance?.(1);
  }

  let next = 0;
  const failures: unknown[] = [];
  // After a failure, the questions in flight are waited for: they have been paid for.
  async function work(until: number): Promise<void> {
    try {
      for (await pace(); next < until && failures.length === 0; await pace()) await askOne(waiting[next++]);
    } catch (error) {
      failures.push(error);
    }
  }
  // The first goes alone, so that a wrong key or name costs one request, and the server caches the prompt.
  await work(Math.min(1, waiting.length));
  await Promise.all(Array.from({ length: IN_FLIGHT }, () => work(waiting.length)));
  throwIfAborted(control.signal);
  if (failures.length > 0) throw failures[0];
  if (!works && keys.length > 0) throw useless();
  // A run that is resumed must train on the same answers.
  for (const key of unanswered) log.add(key, UNUSABLE);
  return keys.map((key) => log.get(key) ?? UNUSABLE);
}
