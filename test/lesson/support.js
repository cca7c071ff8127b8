import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as acclimate from '../../dist/index.js';
import { scratch } from '../api/support.js';
import { parseLines } from '../cli/run.js';
import { isReserved, idOf } from '../../dist/lesson/passages.js';

const lessons = [];
afterEach(() => Promise.all(lessons.splice(0).map((lesson) => lesson.dispose())));

export const newLesson = () => join(scratch(), 'lesson');

/** It is disposed of after the test. */
export async function teach(options) {
  const lesson = await acclimate.teach({ threads: 1, output: newLesson(), ...options });
  lessons.push(lesson);
  return lesson;
}

/** Gold plays the person. Returns the questions. */
export async function play(lesson, gold, count, change = (marks) => marks) {
  const questions = [];
  for (let question; questions.length < count && (question = await lesson.next());) {
    const { spans, label, labels } = gold.find(({ text }) => text === question.text);
    await lesson.answer({ id: question.id, ...change({ spans, label, labels }) });
    if (questions.push(question) % 5 === 0) await lesson.settled();
  }
  return questions;
}

export function answersIn({ output }) {
  const text = readFileSync(join(output, 'answers.jsonl'), 'utf8');
  return text ? parseLines(text) : [];
}

/** A variant of a text that is not kept for the checks. */
export const askable = (text) => (isReserved({ id: idOf({ text }) }) ? askable(`the ${text}`) : text);
