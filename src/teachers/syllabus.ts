import type { Warn } from '../errors.js';
import type { Markers } from '../pipeline/segments.js';
import { spellerOf } from '../scoring/index.js';
import type { Task } from '../tasks/index.js';
import type { Document } from '../text/document.js';
import type { Namer } from './forms.js';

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

export function namerOf({ task, names, open, labelMap }: Syllabus): Namer {
  const renamings = new Map(Object.entries(labelMap));
  // A tagger's head has O from the start.
  const known = new Set([...task.withNames([], []), ...names]);
  const spell = spellerOf(known);
  return (given) => {
    if (typeof given !== 'string' && typeof given !== 'number') return undefined;
    const name = spell(renamings.get(String(given)) ?? String(given));
    return known.has(name) ? name : (open && name.trim()) || undefined;
  };
}
