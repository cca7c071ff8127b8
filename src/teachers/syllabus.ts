import type { Warn } from '../errors.js';
import type { Markers } from '../pipeline/segments.js';
import type { Task } from '../tasks/index.js';
import type { Document } from '../text/document.js';

/** What a teacher of any kind is to teach. */
export interface Syllabus {
  task: Task;
  /** The types or classes that are wanted. */
  names: readonly string[];
  /** Whether the teacher may bring others. */
  open: boolean;
  labelMap: Record<string, string>;
  /** What a classifier's target is wrapped in. */
  markers: Markers;
  /** The user's gold, under `names`. */
  labelled: readonly Document[];
  warn: Warn;
}

/** The most useful unlabelled texts, the most useful first. */
export type Pool = (count: number) => Promise<Document[]>;
