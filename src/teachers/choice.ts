// The four kinds of teacher, as a call names them.
import { z } from 'zod';
import { type Data, dataSchema } from '../formats/index.js';
import { modelSchema } from '../model/lend.js';
import type { Model } from '../model/model.js';
import type { Range } from '../text/document.js';

/** A sentence, or a classifier's input. */
export interface TeacherQuestion {
  id: string | number;
  text: string;
  target?: Range;
}

/** A span has offsets, or quotes its phrase. */
export interface TeacherAnswer {
  spans?: readonly ({ label: string } & (Range | { text: string }))[];
  label?: string | number;
  labels?: readonly (string | number)[];
  complete?: boolean;
}

export type TeacherFunction = (
  question: TeacherQuestion,
  control: { signal: AbortSignal },
) => TeacherAnswer | Promise<TeacherAnswer>;

export interface EndpointChoice {
  /** Of an OpenAI-compatible API, such as http://127.0.0.1:8080/v1. */
  url: string;
  /** The model. It may be left out where the server has only one. */
  name?: string | undefined;
  /** The most requests that the server is to work on. */
  budget?: number | undefined;
  /** How long an answer may take, in seconds. */
  timeout?: number | undefined;
}

export type TeacherChoice = { labels: Data } | { model: string | Model } | EndpointChoice | TeacherFunction;

const KINDS = {
  labels: z.strictObject({ labels: dataSchema }),
  model: z.strictObject({ model: modelSchema }),
  url: z.strictObject({
    url: z.string().min(1),
    name: z.string().min(1).optional(),
    budget: z.int().min(1).optional(),
    timeout: z.number().positive().max(86_400).optional(),
  }),
};

/** Not a union, whose message could not say what is wrong with the kind that was meant. */
export const teacherSchema = z.custom<TeacherChoice>().check(({ value, issues }) => {
  if (typeof value === 'function') return;
  const kinds = Object.entries(KINDS).filter(([key]) => key in Object(value));
  if (kinds.length !== 1) {
    const message = 'expected one of { labels }, { model }, { url, name, budget }, or a function';
    issues.push({ code: 'custom', message, input: null });
  } else {
    const found = kinds[0][1].safeParse(value).error?.issues ?? [];
    for (const { message, path } of found) issues.push({ code: 'custom', message, path, input: null });
  }
});
