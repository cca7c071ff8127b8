import type { Evaluation } from '../model/evaluator.js';
import type { SchemeName } from '../pipeline/scheme.js';
import type { UnitKind } from '../pipeline/sequences.js';
import type { Source } from '../pretrained/index.js';
import type { Calibration, Metrics } from '../scoring/index.js';
import type { Task } from '../tasks/index.js';
import type { TaskName } from '../text/document.js';
import type { Shift } from '../workspace/census.js';
import type { Comparison } from '../workspace/gold-set.js';
import type { TeacherReport } from '../workspace/taught.js';
import { RATIO } from './bounds.js';
import type { CrossValidation } from './validation/validation.js';
import type { Tradeoff } from './validation/tradeoff.js';

export interface EpochReport {
  /** In the order in which they are trained on. */
  stage: 'method' | 'taught' | 'hints' | 'labelled';
  /** The mean over the epoch's sentences. */
  loss: number;
  seconds: number;
  /** After the epoch, where there is a dev set. */
  devF1?: number;
  /** Without one, the label-free agreement that the run watched, from 0 to 1. */
  signal?: number;
  /** The share of tokens that had no backward pass, where `negligibleLoss` is set. */
  skipped?: number;
}

export interface ChartReport {
  medianLog10Paths: number;
  singlePathShare: number;
  /** Tag pairs allowed into a unit. */
  meanPairs: number;
  /** Of the sentences of `dev`, or else of `test`: those whose gold path is in the source's chart. */
  goldShare?: number;
}

export interface CheckedTeacher extends TeacherReport {
  /** Against the user's labels. Where it answered too few of those, a model that learned from it stands in. */
  checked: 'directly' | 'through its student' | false;
  score?: Metrics;
  used: boolean;
  /** The names on which the user's labels dispute it. */
  overruled?: string[];
  /** Whether its other answers were trained on again, beside the labels. */
  replayed?: boolean;
  /** The forms of phrase that it marks and the user does not, such as `after "@"`. */
  conventions?: string[];
}

/** What one method or another finds on its way. */
export interface Diagnostics {
  charts?: ChartReport;
  teacher?: CheckedTeacher;
  /** The share of units on which the first teacher was confident enough to teach. */
  taughtShare?: number;
  /** On a sample of the gold that was trained on: a tagger's F1, or a classifier's κ. */
  goldFit?: number | undefined;
  /** How many of the hints occur in the text, and how often. */
  hints?: { phrases: number; matched: number; matches: number };
  /** The last memory: its size for each class, and the share of inputs that it labelled. */
  prototypes?: { sizes: Record<string, number>; labelledShare: number };
}

export interface MemberReport extends Diagnostics {
  seed: number;
  group: number;
  epochs: EpochReport[];
  /** The epoch whose weights the model has, counted through all stages; 0 for the source's. */
  keptEpoch: number;
}

/** At the top, `epochs` and the like are those of the first member. It quotes none of the text. */
export interface Report extends Omit<MemberReport, 'group'> {
  method: string;
  settings: Record<string, unknown>;
  source: Source;
  task: TaskName;
  units?: UnitKind;
  scheme?: SchemeName;
  corpus: {
    documents: number;
    sentences: number;
    tokens: number;
    trainedSentences: number;
    trainedTokens: number;
  };
  /** Empty unless the model is an ensemble. */
  members: MemberReport[];
  /** A tagger's, on `data`, without rules. */
  entities?: Shift;
  /** A classifier's, or a multi-label model's. */
  classes?: Shift;
  collapsed: boolean;
  /** Of a multi-label model, where they were chosen on `dev`. */
  thresholds?: Record<string, number> | undefined;
  labelled?: { documents: number; sentences: number };
  /** Where several MPI ranks shared the work. */
  ranks?: number;
  /** The most that the scratch file held, on this rank, if it was needed. */
  spilledBytes?: number;
  /** What the run chose, and why. */
  decisions: string[];
  dev?: Evaluation;
  /** From a bare encoder there is no source to compare with. */
  test?: Comparison | ({ adapted: Evaluation; summary: string } & Partial<Comparison>);
  /** Where there are labels and no `dev`. */
  crossValidation?: CrossValidation;
  /** How the model's scores were made to agree with gold. */
  calibration?: Calibration & { on: 'dev' | 'crossValidation' };
  tradeoff?: Tradeoff;
  warnings: string[];
  /** `loss` is the part of `train` that went into the loss terms. */
  seconds: { total: number; train: number; loss: number };
}

/** The `goldFit` from which a model has learned its gold. */
export const FITTED = 0.5;

export function hasCollapsed({ ratio }: Shift): boolean {
  return ratio !== null && ratio < RATIO.collapsed;
}

export function warnOfShift(shift: Shift, { exclusive, words }: Task, remedy: string): string[] {
  const { ratio } = shift;
  const [one, many] = words.answers;
  if (ratio === null)
    return exclusive
      ? []
      : [
          `The source finds no ${one} in this text, so it had nothing to teach. Check that the model suits the text.`,
        ];
  const [found, what] = exclusive ? ['predicts one of its classes for', 'inputs'] : ['finds', many];
  const counted = `${found} ${ratio.toFixed(2)} times as many ${what} as its source`;
  if (hasCollapsed(shift))
    return [`The run has collapsed: the adapted model ${counted}. Do not use it. ${remedy}`];
  if (ratio < RATIO.drifted)
    return [`The adapted model ${counted}, so its recall has probably fallen. ${remedy}`];
  if (ratio > 1 / RATIO.drifted)
    return [`The adapted model ${counted}, so its precision may have fallen. ${remedy}`];
  return [];
}
