import { AcclimateError } from '../errors.js';
import { hasMarkers } from '../formats/index.js';
import type { Document, LabelledSpan } from '../text/document.js';
import { Confusion } from './confusion.js';
import { type Counts, macroRates, type Metrics, type Rates, ratesOf, sumOf } from './metrics.js';
import type { ScoreOptions } from './options.js';
import { joinedRuns, pairSpans, touchingMarked } from '../tasks/tagging/span-pairs.js';
import { spellerOf } from './spelling.js';
import { listLabels, warnOfUnknownLabels, warnOfUnusedNames } from './warnings.js';

export type TaskName = 'tagging' | 'classification';

/** The shared task's conventions. */
export const NEGATION = { negated: '1', affirmed: '-1', skipped: '0' };
export const UNSCORED_TYPE = 'Event';

/** Negation is asked of a target. The task's gold.tsv has the label in place of a text. */
const isNegationInstance = ({ text, target, label }: Document) =>
  target !== undefined || hasMarkers(text) || text === label;

/** Adds up documents' gold and predictions. docs/formats.md has the rules. */
export class Scorer {
  readonly #task: TaskName;
  readonly #ignore: Set<string>;
  readonly #labelMap: Map<string, string>;
  readonly #positive: string | undefined;
  readonly #modelLabels: readonly string[] | undefined;
  readonly #spelled: (label: string) => string;

  readonly #confusion = new Confusion();
  /** Of gold in the shared task's forms. With no model, only all the predictions tell whether Event or 0 is scored. */
  readonly #sharedTaskConfusion = new Confusion();
  readonly #goldLabels = new Set<string>();
  readonly #predictedLabels = new Set<string>();
  readonly #passedOver = new WeakSet<Document>();
  readonly #skipped = { noGold: 0, otherTask: 0, ignored: 0, zero: 0 };
  #documents = 0;

  /**
   * `modelLabels` are entity types or class names. Without them, the predictions show what the model has. Gold is
   * spelled as `spellings` are.
   */
  constructor(
    task: TaskName,
    { ignore, labelMap, positive }: ScoreOptions,
    modelLabels?: readonly string[],
    private readonly outside = 'O',
    spellings = modelLabels,
  ) {
    this.#spelled = spellerOf(spellings ?? []);
    this.#task = task;
    this.#ignore = new Set(ignore);
    this.#labelMap = new Map(Object.entries(labelMap ?? {}));
    this.#positive = positive;
    this.#modelLabels = modelLabels;
    if (positive === undefined) return;
    if (task === 'tagging') {
      const message =
        '--positive (positive) is for classifiers. A tagger has a score for each type in byLabel.';
      throw new AcclimateError('OPTION_INVALID', message);
    }
    if (modelLabels) this.#findPositive(positive, modelLabels);
  }

  /** Whether a document has gold to score. Those that don't are counted, once each, for the warnings. */
  wants(gold: Document): boolean {
    const reason = this.#reasonToSkip(gold);
    if (reason && !this.#passedOver.has(gold)) {
      this.#passedOver.add(gold);
      this.#skipped[reason]++;
    }
    return reason === undefined;
  }

  /** With no prediction, all of the document's gold is missed. */
  add(gold: Document, prediction: { spans: readonly LabelledSpan[] } | { label: string } | undefined): void {
    if (!this.wants(gold)) return;
    if (prediction && !((this.#task === 'tagging' ? 'spans' : 'label') in prediction)) {
      throw new AcclimateError('WRONG_TASK', `This prediction is not for ${this.#task}.`, gold.origin);
    }
    this.#documents++;
    if (this.#task === 'tagging') {
      this.#addSpans(gold, prediction && 'spans' in prediction ? prediction.spans : []);
      return;
    }
    const label = prediction && 'label' in prediction ? prediction.label : null;
    if (label !== null) this.#predictedLabels.add(label);
    const renamed = this.#rename(gold.label ?? '') ?? null;
    const maySkip = renamed === NEGATION.skipped && isNegationInstance(gold);
    (maySkip ? this.#sharedTaskConfusion : this.#confusion).add(renamed, label);
  }

  result(): Metrics {
    const { confusion, leftOut } = this.#task === 'tagging' ? this.#withoutEvents() : this.#withoutZeros();
    const zeros = this.#task === 'tagging' ? 0 : leftOut;
    const documents = this.#documents - zeros;
    if (documents === 0) throw this.#nothingToScore();
    const counts = confusion.countsByLabel();
    for (const label of this.#ignore) counts.delete(label);

    const warnings = [...this.#warnOfSkipped(leftOut), ...this.#warnOfLabels(counts)];
    const total = sumOf([...counts.values()]);
    const rates =
      this.#task === 'tagging'
        ? ratesOf(total)
        : { ...this.#classRates(counts, warnings), accuracy: total.correct / documents };
    const byLabel = Object.fromEntries(
      [...counts].map(([label, each]) => [label, { ...ratesOf(each), ...each }]),
    );
    return { ...rates, byLabel, confusion: confusion.toRecord(), documents, warnings };
  }

  /** A gold label under the model's name, or undefined if it is left out. */
  #rename(label: string): string | undefined {
    this.#goldLabels.add(label);
    const mapped = this.#labelMap.get(label) ?? label;
    const renamed = this.#labelMap.get(label) === label ? label : this.#spelled(mapped);
    const outside = this.#task === 'tagging' && (renamed === 'O' || renamed === this.outside);
    return outside || this.#ignore.has(label) || this.#ignore.has(renamed) ? undefined : renamed;
  }

  #reasonToSkip(gold: Document): 'noGold' | 'otherTask' | 'ignored' | 'zero' | undefined {
    const { spans, label } = gold;
    if (this.#task === 'tagging') return spans ? undefined : label === undefined ? 'noGold' : 'otherTask';
    if (label === undefined) return spans ? 'otherTask' : 'noGold';
    const renamed = this.#rename(label);
    if (renamed === undefined) return 'ignored';
    const maySkip = renamed === NEGATION.skipped && isNegationInstance(gold);
    return maySkip && this.#modelLabels && this.#isPolar() ? 'zero' : undefined;
  }

  #addSpans(
    { spans: marked = [], complete, runs, text, origin }: Document,
    spans: readonly LabelledSpan[],
  ): void {
    const gold = marked.flatMap((span) => {
      const label = this.#rename(span.label);
      return label === undefined ? [] : [{ ...span, label }];
    });
    for (const { label } of spans) this.#predictedLabels.add(label);
    let predicted = spans.filter(({ label }) => label !== 'O' && !this.#ignore.has(label));
    if (runs) predicted = joinedRuns(predicted, text);
    if (complete === false) predicted = touchingMarked(predicted, marked, text.length);
    const confusion = origin.format === 'anafora' ? this.#sharedTaskConfusion : this.#confusion;
    for (const pair of pairSpans(gold, predicted)) confusion.add(...pair);
  }

  /** Whether the labels are -1 and 1. */
  #isPolar(): boolean {
    const labels = new Set(this.#modelLabels ?? this.#predictedLabels);
    // The predictions may all be of one class, so the gold helps to tell -1/1 from 0/1.
    for (const [gold] of this.#modelLabels ? [] : this.#confusion.cells()) {
      if (gold !== null) labels.add(gold);
    }
    labels.delete(NEGATION.negated);
    return labels.size === 1 && labels.has(NEGATION.affirmed);
  }

  #withoutEvents(): { confusion: Confusion; leftOut: number } {
    const scored = this.#modelLabels?.includes(UNSCORED_TYPE) ?? this.#predictedLabels.has(UNSCORED_TYPE);
    const confusion = new Confusion();
    let leftOut = 0;
    for (const cell of this.#confusion.cells()) confusion.add(...cell);
    for (const [gold, predicted, count] of this.#sharedTaskConfusion.cells()) {
      const unscored = gold === UNSCORED_TYPE && !scored;
      if (unscored) leftOut += count;
      confusion.add(unscored ? null : gold, predicted, count);
    }
    return { confusion, leftOut };
  }

  #withoutZeros(): { confusion: Confusion; leftOut: number } {
    const isNegation = this.#isPolar();
    const confusion = new Confusion();
    let leftOut = 0;
    for (const cell of this.#confusion.cells()) confusion.add(...cell);
    for (const [gold, predicted, count] of this.#sharedTaskConfusion.cells()) {
      if (isNegation) leftOut += count;
      else confusion.add(gold, predicted, count);
    }
    return { confusion, leftOut };
  }

  /** It may be given by its name in the gold or in the model. */
  #findPositive(given: string, labels: readonly string[]): string {
    const known = labels.filter((label) => !this.#ignore.has(label));
    const found = [given, this.#spelled(this.#labelMap.get(given) ?? given)].find((label) =>
      known.includes(label),
    );
    if (found !== undefined) return found;
    const message = `--positive (positive) must be one of ${listLabels(known)}; got ${listLabels([given])}.`;
    throw new AcclimateError('OPTION_INVALID', message);
  }

  #classRates(counts: Map<string, Counts>, warnings: string[]): Rates & { positive?: string } {
    const isBinary = this.#isPolar() && !counts.has(NEGATION.skipped);
    let positive = isBinary && !this.#ignore.has(NEGATION.negated) ? NEGATION.negated : undefined;
    if (this.#positive !== undefined)
      positive = this.#findPositive(this.#positive, this.#modelLabels ?? [...counts.keys()]);
    if (positive === undefined) return macroRates([...counts.values()]);
    const own = counts.get(positive) ?? sumOf([]);
    if (own.gold === 0)
      warnings.push(
        `No gold has the positive label ${listLabels([positive])}, so its recall and F1 say little.`,
      );
    return { ...ratesOf(own), positive };
  }

  #warnOfSkipped(leftOut: number): string[] {
    const { noGold, otherTask, zero } = this.#skipped;
    const [events, zeros] = this.#task === 'tagging' ? [leftOut, 0] : [0, zero + leftOut];
    const notes: [number, string][] = [
      [noGold, 'document(s) have no gold and were not scored.'],
      [otherTask, `document(s) have gold that is not for ${this.#task} and were not scored.`],
      [zeros, 'document(s) with the gold label 0 were skipped, as in the negation task.'],
      [
        events,
        `gold entities of the type ${UNSCORED_TYPE} were left out, as in the time task, since the model has no such type.`,
      ],
    ];
    return notes.filter(([count]) => count > 0).map(([count, note]) => `${count} ${note}`);
  }

  #warnOfLabels(counts: Map<string, Counts>): string[] {
    const inGold = (label: string) => this.#goldLabels.has(label);
    const known = new Set([...(this.#modelLabels ?? this.#predictedLabels), ...this.#labelMap.values()]);
    return [
      ...warnOfUnknownLabels(counts, this.#modelLabels),
      ...warnOfUnusedNames('--ignore', this.#ignore, (label) => inGold(label) || known.has(label)),
      ...warnOfUnusedNames('--label-map', this.#labelMap.keys(), inGold),
    ];
  }

  #nothingToScore(): AcclimateError {
    const { otherTask, ignored, zero } = this.#skipped;
    const [wanted, other] = this.#task === 'tagging' ? ['spans', 'a label'] : ['a label', 'spans'];
    if (ignored + zero + this.#documents > 0) {
      return new AcclimateError(
        'NO_GOLD',
        'Every gold label is ignored or skipped. Check --ignore and --label-map.',
      );
    }
    if (otherTask > 0) {
      const message = `The gold has ${other} for each document, and ${this.#task} needs ${wanted}. Use gold of the model's kind.`;
      return new AcclimateError('WRONG_TASK', message);
    }
    const formats =
      this.#task === 'tagging'
        ? 'CoNLL, Anafora, or rows with "spans"'
        : 'labelled TSV, or rows with "label"';
    return new AcclimateError('NO_GOLD', `No document has gold to score. Give ${formats}.`);
  }
}
