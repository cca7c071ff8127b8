import type { TaskName } from '../text/document.js';
import type { Labels } from '../text/labels.js';
import { classification } from './classification/index.js';
import { multiLabel } from './multi-label/index.js';
import { tagging } from './tagging/index.js';
import type { Task } from './task.js';

export { NEAR_WORDS } from './classification/cues.js';
export type { Conventions, Probed } from './tagging/conventions.js';
export { chartsOf } from './tagging/gold.js';
export type { Candidate } from './doubt.js';
export { type Hint, Hints } from './hints.js';
export { Rules } from './tagging/rules.js';
export type { Finding, Labeller, Labelling, StoredBlock, Task } from './task.js';

export const TASKS: Record<TaskName, Task> = { tagging, classification, 'multi-label': multiLabel };

/** The task that gold, or predictions, are for. */
export function taskOf(all: readonly Labels[]): Task | undefined {
  if (all.some(({ spans }) => spans?.length)) return tagging;
  if (all.some(({ labels }) => labels)) return multiLabel;
  // Annotation tools write an empty list for a row with no class, too.
  if (all.some(({ label }) => label !== undefined)) return classification;
  return all.some(({ spans }) => spans) ? tagging : undefined;
}
