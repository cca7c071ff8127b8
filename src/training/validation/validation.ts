// What a cross-validation finds.
import type { ModelState } from '../../model/state.js';
import type { Metrics } from '../../scoring/index.js';
import type { Document, Predicted } from '../../text/document.js';
import type { Comparison } from '../../workspace/gold-set.js';
import type { Folds } from './folds.js';
import type { Slip } from './slips.js';

/** All rows are of the same documents, in the same order. */
export interface Validation {
  folds: Pick<Folds, 'count' | 'by'>;
  /** How many were scored. */
  sentences: number;
  /** By the model as the user gave it. Absent for a bare encoder. */
  original: Predicted[] | undefined;
  /** By the model that the stage starts from. */
  start: Predicted[];
  /** By the quick fits, on more and more sentences. The last had all but its fold. */
  curve: { sentences: number; rows: Predicted[] }[];
  /** By those last fits, on some unlabelled text. */
  probed: Predicted[];
  /** The stage must keep the model that it starts from. */
  harmful: boolean;
}

/** `adapted` is of quick fits, each on the labels outside its fold. A bare encoder has no `source`. No rules apply. */
export interface CrossValidation extends Partial<Comparison> {
  adapted: Metrics;
  summary: string;
  folds: number;
  /** What was kept together in a fold. */
  by: 'documents' | 'sentences';
  /** How many were scored. */
  sentences: number;
  /** F1 by the number of sentences trained on, from none. */
  curve: { sentences: number; f1: number }[];
  slips: Slip[];
  /** Training on the labels did clear harm here, so the run did not do it. */
  harmful: boolean;
}

/** What the members of an ensemble share, so that only the first cross-validates. */
export interface Validating {
  original: ModelState | undefined;
  /** Unlabelled text, where the run has kept any. */
  text: Document[];
  result?: Promise<Validation | undefined>;
}
