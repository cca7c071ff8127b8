import { AcclimateError, type Warn } from '../../errors.js';
import {
  Confusion,
  type Counts,
  type Headline,
  listLabels,
  macroRates,
  ratesOf,
  type Reason,
  type ScoredTask,
  Scorer,
  type ScorerOptions,
  sumOf,
  type Total,
} from '../../scoring/index.js';
import type { Document } from '../../text/document.js';
import type { Labels } from '../../text/labels.js';
import { isNegationInstance, NEGATION } from './negation.js';

export class ClassScorer extends Scorer {
  /** With no model, only all the predictions tell whether these are negation's. */
  readonly #zeros = new Confusion();

  constructor(task: ScoredTask, options: ScorerOptions) {
    super(task, options);
    if (options.positive !== undefined && options.names) this.#findPositive(options.positive, options.names);
  }

  protected override reasonToSkip(gold: Document): Reason | undefined {
    const reason = super.reasonToSkip(gold);
    if (reason) return reason;
    if (this.rename(gold.label ?? '') === undefined) return 'ignored';
    return this.#maySkip(gold) && this.options.names && this.#isPolar() ? 'unscored' : undefined;
  }

  protected count(gold: Document, { label }: Labels): void {
    (this.#maySkip(gold) ? this.#zeros : this.confusion).add(
      this.rename(gold.label ?? '') ?? null,
      label ?? null,
    );
  }

  protected override total(): Total {
    const confusion = this.confusion.copy();
    let zeros = 0;
    for (const [gold, predicted, count] of this.#zeros.cells()) {
      if (this.#isPolar()) zeros += count;
      else confusion.add(gold, predicted, count);
    }
    const note = 'document(s) with the gold label 0 were skipped, as in the negation task.';
    return { confusion, documents: this.documents - zeros, notes: [[this.skipped.unscored + zeros, note]] };
  }

  protected headline(counts: Map<string, Counts>, documents: number, warn: Warn): Headline {
    const accuracy = sumOf([...counts.values()]).correct / documents;
    const { names = [...counts.keys()], positive: given } = this.options;
    const isBinary = this.#isPolar() && !counts.has(NEGATION.skipped) && !this.ignores(NEGATION.negated);
    const positive = given !== undefined ? this.#findPositive(given, names) : isBinary && NEGATION.negated;
    if (positive === false) return { ...macroRates([...counts.values()]), accuracy };
    const own = counts.get(positive) ?? sumOf([]);
    if (own.gold === 0)
      warn(`No gold has the positive label ${listLabels([positive])}, so its recall and F1 say little.`);
    return { ...ratesOf(own), positive, accuracy };
  }

  #maySkip(gold: Document): boolean {
    return this.rename(gold.label ?? '') === NEGATION.skipped && isNegationInstance(gold);
  }

  /** Whether the labels are -1 and 1. */
  #isPolar(): boolean {
    const labels = new Set(this.known);
    // The predictions may all be of one class, so the gold helps to tell -1/1 from 0/1.
    for (const [gold] of this.options.names ? [] : this.confusion.cells())
      if (gold !== null) labels.add(gold);
    labels.delete(NEGATION.negated);
    return labels.size === 1 && labels.has(NEGATION.affirmed);
  }

  /** It may be given by its name in the gold or in the model. */
  #findPositive(given: string, labels: readonly string[]): string {
    const known = labels.filter((label) => !this.ignores(label));
    const found = [given, this.respell(given)].find((label) => known.includes(label));
    if (found !== undefined) return found;
    const message = `--positive (positive) must be one of ${listLabels(known)}; got ${listLabels([given])}.`;
    throw new AcclimateError('OPTION_INVALID', message);
  }
}
