// What a lesson shows of itself. Every value is plain JSON, and every offset a string index.
import type { ModelFor } from '../model/model.js';
import type { Control } from '../progress.js';
import type { LabelledSpan, Range, Suggestion, TaskName } from '../text/document.js';
import type { Report } from '../training/report.js';

/** One of the three, as the task has it. No spans, or no labels, is an answer too. */
export interface Marks {
  spans?: LabelledSpan[] | undefined;
  label?: string | undefined;
  labels?: string[] | undefined;
}

/** A sentence, or a classifier's input. */
export interface Passage {
  /** The same for the same text and target, in every sitting. */
  id: string;
  text: string;
  target?: Range | undefined;
  /** What it was given, if anything. */
  answer?: Marks & {
    /** The types that it was not looked through for: they came later, or only some phrases were marked. */
    unknown: string[];
  };
  skipped?: true;
}

export interface Question extends Passage {
  /** The guess. Its class is empty where there is none. */
  suggested: Suggestion['suggested'];
  suggestedBy: 'model' | 'teacher';
  /** Drawn at random, to measure the model. Show it without the guess, which would sway the answer. */
  check: boolean;
}

export interface Answer extends Marks {
  id: string;
}

/** A phrase in a passage that has no answer there yet. */
export interface Occurrence extends Range {
  id: string;
  text: string;
}

export interface Listing<Row> {
  rows: Row[];
  /** How many there are in all. */
  total: number;
}

export interface Paging {
  offset?: number | undefined;
  /** 50 by default. */
  limit?: number | undefined;
}

/** From 0 to 1, with a 95% interval. */
export interface RunningScore {
  f1: number;
  interval: [low: number, high: number];
}

/** `answered` counts the person's whole answers, and `checks` those of them that were drawn at random. */
export type Counts = Record<
  'passages' | 'answered' | 'checks' | 'skipped' | 'partial' | 'given' | 'incomplete',
  number
>;

export interface LessonProgress {
  counts: Counts;
  /** Whether the guesses still lack some answers. */
  learning: boolean;
  /** On the checks, once they have something to score. A bare encoder has no `source`. */
  model?: RunningScore;
  source?: RunningScore;
  /** The model after so many answers, each on all of today's checks. */
  curve: (RunningScore & { answers: number })[];
  /** `count` is of all answers. `checked` is of the checks, on which `f1` is measured. */
  types: { name: string; count: number; checked: number; f1?: number }[];
  /** On the checks, the commonest first. Null is nothing. */
  confusions: { answered: string | null; guessed: string | null; count: number }[];
  /** The answers that the model most doubts, with what it would say. */
  doubted: Question[];
  /** What went wrong in the background, such as a teacher that cannot be reached. */
  warnings: string[];
}

/** Whatever changes a lesson is on disk when its promise resolves. If that is rejected, nothing has changed. */
export interface Lesson<Kind extends TaskName | undefined = undefined> {
  readonly task: TaskName;
  /** The folder. */
  readonly output: string;
  /** The types, classes or labels, in the order in which they came. */
  readonly types: readonly string[];
  readonly guidelines: string;
  readonly counts: Counts;

  /** Another question at each call, until none is left. */
  next(): Promise<Question | undefined>;
  /** Answers any passage, or changes its answer. */
  answer(answer: Answer): Promise<void>;
  skip(id: string): Promise<void>;
  /** Takes back the last answer, skip, marks or change of types. Gives the passage, if it was one passage's. */
  undo(): Promise<{ undone: 'answer' | 'skip' | 'marks' | 'types'; question?: Question } | undefined>;

  /** Any passage, with the present guess. */
  question(id: string): Promise<Question>;
  /** The latest first. `incomplete` are whole answers from before one of the types came. */
  answers(options?: Paging & { only?: 'incomplete' | 'skipped' | undefined }): Listing<Passage>;
  /** The passages that hold some text, in any letter case. */
  search(text: string, options?: Paging): Listing<Passage>;
  /** Its neighbours in its document, in order. */
  around(id: string): { before: string[]; after: string[] };

  /** Where else a tagger's phrase stands, as whole words: the first 1,000 places. */
  occurrences(phrase: string, options?: Paging): Listing<Occurrence>;
  /** Marks these places, and leaves the rest of their sentences unknown. */
  mark(places: (Range & { id: string })[], label: string): Promise<void>;

  addType(name: string): Promise<void>;
  renameType(name: string, to: string): Promise<void>;
  mergeTypes(name: string, into: string): Promise<void>;
  removeType(name: string): Promise<void>;
  setGuidelines(text: string): Promise<void>;

  progress(): Promise<LessonProgress>;
  /** Resolves once the guesses reflect every answer. */
  settled(): Promise<void>;
  /** Trains on every answer, and writes `model/` and `report.html`. The model is the caller's, and the lesson can go on. */
  finish(control?: Control): Promise<{ model: ModelFor<Kind>; report: Report }>;
  /** Frees the folder and the memory. */
  dispose(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}
