/** In `confusion`: no gold span there, or no prediction. */
export const NONE = '(none)';

export interface Rates {
  precision: number;
  recall: number;
  f1: number;
}

export interface Counts {
  gold: number;
  predicted: number;
  correct: number;
}

export interface LabelMetrics extends Rates, Counts {}

/** Rates run from 0 to 1. */
export interface Metrics extends Rates {
  /** Classifiers only. */
  accuracy?: number;
  /** The class that the rates are of. Without it, a classifier's rates are means over the classes. */
  positive?: string;
  /** Multi-label only: the means over the labels. The rates above are then micro-averaged. */
  macro?: Rates;
  byLabel: Record<string, LabelMetrics>;
  /** Gold label, then predicted label, then the count. `(none)` stands for no span or no prediction. */
  confusion: Record<string, Record<string, number>>;
  /** How many documents were scored. */
  documents: number;
  warnings: string[];
}

/** As in anaforatools: precision is 1 when nothing is predicted, and recall is 1 when there is no gold. */
export function ratesOf({ gold, predicted, correct }: Counts): Rates {
  const precision = predicted === 0 ? 1 : correct / predicted;
  const recall = gold === 0 ? 1 : correct / gold;
  return {
    precision,
    recall,
    f1: precision + recall === 0 ? 0 : (2 * precision * recall) / (precision + recall),
  };
}

export function sumOf(labels: Counts[]): Counts {
  const sum = (key: keyof Counts) => labels.reduce((total, counts) => total + counts[key], 0);
  return { gold: sum('gold'), predicted: sum('predicted'), correct: sum('correct') };
}

/** The gold labels that the F1 rests on. */
export function goldIn({ byLabel, positive }: Metrics): number {
  return Object.entries(byLabel)
    .filter(([label]) => positive === undefined || label === positive)
    .reduce((total, [, { gold }]) => total + gold, 0);
}

export function macroRates(labels: Counts[]): Rates {
  const rates = labels.map(ratesOf);
  const mean = (key: keyof Rates) => rates.reduce((total, each) => total + each[key], 0) / rates.length;
  return { precision: mean('precision'), recall: mean('recall'), f1: mean('f1') };
}

/** For a table, which shows no precision of nothing predicted and no recall of no gold, nor a mean over such. */
export function shownRates(scored: Metrics | LabelMetrics): Partial<Rates> {
  const rowsOf = ({ byLabel, accuracy, positive }: Metrics): Counts[] => {
    const rows = Object.entries(byLabel).flatMap(([label, each]) =>
      (positive ?? label) === label ? [each] : [],
    );
    return accuracy === undefined || positive !== undefined ? [sumOf(rows)] : rows;
  };
  const rows = 'byLabel' in scored ? rowsOf(scored) : [scored];
  const { precision, recall, f1 } = scored;
  return {
    ...(rows.every(({ predicted }) => predicted > 0) && { precision }),
    ...(rows.every(({ gold }) => gold > 0) && { recall }),
    ...(rows.some(({ gold, predicted }) => gold + predicted > 0) && { f1 }),
  };
}
