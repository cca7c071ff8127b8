import type { Precision } from '../engine/index.js';
import type { TaskName } from '../text/document.js';
import type { Comparison } from '../workspace/gold-set.js';

export interface Cost {
  layers: number;
  parameters: number;
  /** Of the weights, as they are saved. */
  bytes: number;
  /** From text to predictions, on the text that was held back. */
  tokensPerSecond: number;
}

export interface Candidate extends Cost {
  /** With the teacher, on the text that was held back: F1, or a classifier's agreement beyond chance. */
  agreement: number;
  /** It has no part in the choice. */
  testF1?: number;
}

/** It quotes none of the text. */
export interface DistillReport {
  task: TaskName;
  teacher: Cost & { name: string };
  /** `name` is the encoder that it was cut from. */
  student: Cost & { name: string };
  agreement: number;
  agreesWell: boolean;
  /** The student's rate over the teacher's. */
  speedUp: number;
  /** In which the student's agreement and both rates were measured. */
  precision: Precision | undefined;
  /** Each size that was trained. */
  curve: Candidate[];
  /** In tokens: all of the data, what was trained on with the variants and gold, and what was held back. */
  corpus: { tokens: number; trainedTokens: number; heldTokens: number };
  /** `source` is the teacher, and `adapted` the student. */
  test?: Comparison;
  seed: number;
  decisions: string[];
  warnings: string[];
  seconds: { total: number };
}
