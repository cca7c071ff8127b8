import type { Place } from '../errors.js';

export const TASK_NAMES = ['tagging', 'classification', 'multi-label'] as const;
export type TaskName = (typeof TASK_NAMES)[number];

/** JavaScript string indices: `text.slice(start, end)`. */
export interface Range {
  start: number;
  end: number;
}

export interface LabelledSpan extends Range {
  label: string;
  /** The parts of a discontinuous span, which `start` and `end` then enclose. */
  fragments?: Range[];
}

export type Documents = AsyncIterable<Document> | Iterable<Document>;

export interface InputRecord {
  id?: string | number;
  text: string;
  /** What a classifier such as negation is asked about. */
  target?: Range;
  spans?: LabelledSpan[];
  label?: string | number;
  /** All that hold, where there may be several or none. */
  labels?: (string | number)[];
  /** `false` means that what is unmarked is unknown, and not absent. */
  complete?: boolean;
  /** The only types or labels that the text was looked through for. Any other is unknown where nothing is marked. */
  covers?: string[];
}

export type Input = string | InputRecord;

export type InputFormat =
  'text' | 'jsonl' | 'conll' | 'anafora' | 'tsv' | 'csv' | 'parquet' | 'brat' | 'lines' | 'fasttext';

/** What every reader yields. `spans`, `label` or `labels` is present only where the input has gold. */
export interface Document extends Omit<InputRecord, 'id' | 'label' | 'labels'> {
  id: string | number;
  label?: string;
  labels?: string[];
  /** Set where the input fixes the words, as CoNLL does. Such a document is one sentence. */
  words?: Range[];
  /** Set where the gold has IO tags, which cannot keep adjacent entities of one type apart. */
  runs?: boolean;
  /** `predicted` is set where the file has the marks of a model's output. */
  origin: Place & { format?: InputFormat; predicted?: boolean };
}

export interface Span extends Range {
  label: string;
  text: string;
  /** The probability that the model gives to exactly this span and type. */
  score: number;
}

export interface TaggerPrediction {
  id: string | number;
  spans: Span[];
}

export interface ClassifierPrediction {
  id: string | number;
  label: string;
  score: number;
  scores: Record<string, number>;
}

/** A classifier's answer where no class reaches `minScore`. `score` is the likeliest one's. */
export interface Abstention extends Omit<ClassifierPrediction, 'label'> {
  label: null;
}

export interface MultiLabelPrediction {
  id: string | number;
  /** Those that hold, the likeliest first. */
  labels: string[];
  /** Each label's own probability. */
  scores: Record<string, number>;
}

export type Prediction = TaggerPrediction | ClassifierPrediction | MultiLabelPrediction;

export interface Predicted {
  document: Document;
  prediction: Prediction;
}

/** As the user gets it: after any `minScore`, and any rules. */
export interface Answered {
  document: Document;
  prediction: Prediction | Abstention;
}

/** A sentence, or a classifier's input, that is worth labelling. */
export interface Suggestion {
  id: string | number;
  text: string;
  target?: Range;
  /** The document that the text is from, and where in it the text starts. */
  source: { id: string | number; start: number };
  /** The model's guess, which is never taken for gold. A class is empty where the model has none that is wanted. */
  suggested: { spans: Span[] } | { label: string; score: number } | { labels: string[] };
}
