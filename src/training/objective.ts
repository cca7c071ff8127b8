// What a method gives the loop, and what the loop shows it.
import type { Handle, Term } from '../engine/index.js';
import type { Outputs } from '../workspace/corpus.js';
import type { Judge } from './judges.js';

export interface Step {
  /** Counted from 0. */
  index: number;
  /** In the whole run. */
  count: number;
  student: Handle<'model'>;
  /** The student's on the corpus, as it is now. They last until the next step. */
  outputs: () => Promise<Outputs>;
  /** Whether a period of so many epochs, which may be a fraction, starts with this step. */
  starts: (epochs: number) => boolean;
}

export interface Objective {
  /** What this step minimises. */
  terms: (step: Step) => Term[] | Promise<Term[]>;
  /** Of the fitted model, if not the source's. */
  temperature?: number;
  /** Chooses among the epochs where there is no dev set. With none, the last is kept. */
  judge?: Judge | undefined;
}
