// Adds up documents' gold and predictions. Each task says how they pair up, and docs/formats.md has the rules.
import { AcclimateError, type Warn } from '../errors.js';
import type { Abstention, Document, TaskName } from '../text/document.js';
import { hasLabels, type Labels, namesIn } from '../text/labels.js';
import { Confusion } from './confusion.js';
import { type Counts, type Metrics, type Rates, ratesOf } from './metrics.js';
import type { ScoreOptions } from './options.js';
import { spellerOf } from './spelling.js';
import { warnOfUnknownLabels, warnOfUnusedNames } from './warnings.js';

export interface ScorerOptions extends ScoreOptions {
  /** The model's. Without them, the predictions show what it has. */
  names?: readonly string[] | undefined;
  /** Its own spelling of `O`. */
  outside?: string | undefined;
  /** Gold is spelled as these are: by default, as `names`. */
  spellings?: readonly string[] | undefined;
  /** Any other label is ignored. */
  only?: readonly string[] | undefined;
}

/** What a scorer needs of its task. */
export interface ScoredTask {
  name: TaskName;
  exclusive: boolean;
  words: Record<'model' | 'gold' | 'formats', string>;
  labelsOf(said: Labels): Labels | undefined;
}

export type Reason = 'noGold' | 'otherTask' | 'ignored' | 'unscored';
export type Headline = Pick<Metrics, keyof Rates | 'accuracy' | 'positive' | 'macro'>;

export interface Total {
  confusion: Confusion;
  documents: number;
  /** How many of what were left out. */
  notes: [count: number, note: string][];
}

export abstract class Scorer {
  readonly #ignored: Set<string>;
  readonly #only: Set<string> | undefined;
  protected readonly confusion = new Confusion();
  /** The model's labels or, with no model, those predicted so far. */
  protected readonly known: Set<string>;
  protected readonly skipped: Record<Reason, number> = { noGold: 0, otherTask: 0, ignored: 0, unscored: 0 };
  protected documents = 0;
  readonly #labelMap: Map<string, string>;
  readonly #spelled: (label: string) => string;
  readonly #goldLabels = new Set<string>();
  readonly #passedOver = new WeakSet<Document>();

  constructor(
    protected readonly task: ScoredTask,
    protected readonly options: ScorerOptions,
  ) {
    const { ignore, labelMap = {}, positive, names, spellings = names ?? [] } = options;
    [this.#ignored, this.known] = [new Set(ignore), new Set(names)];
    this.#only = options.only && new Set(options.only);
    this.#labelMap = new Map(Object.entries(labelMap));
    this.#spelled = spellerOf(spellings);
    if (positive === undefined || task.exclusive) return;
    const message = `--positive (positive) is for classifiers. A ${task.words.model} has a score for each label in byLabel.`;
    throw new AcclimateError('OPTION_INVALID', message);
  }

  /** Whether a document has gold to score. Those that don't are counted, once each, for the warnings. */
  wants(gold: Document): boolean {
    const reason = this.reasonToSkip(gold);
    if (reason && !this.#passedOver.has(gold)) {
      this.#passedOver.add(gold);
      this.skipped[reason]++;
    }
    return reason === undefined;
  }

  /** With no prediction, or an abstention, all of the document's gold is missed. */
  add(gold: Document, prediction: Labels | Abstention | undefined): void {
    if (!this.wants(gold)) return;
    const said = prediction && prediction.label !== null ? this.task.labelsOf(prediction) : {};
    if (!said)
      throw new AcclimateError('WRONG_TASK', `This prediction is not for ${this.task.name}.`, gold.origin);
    this.documents++;
    for (const name of this.options.names ? [] : namesIn(said)) this.known.add(name);
    this.count(gold, said);
  }

  result(): Metrics {
    const { confusion, documents, notes } = this.total();
    if (documents === 0) throw this.#nothingToScore();
    const counts = confusion.countsByLabel();
    for (const label of counts.keys()) if (this.ignores(label)) counts.delete(label);
    const skipped: Total['notes'] = [
      [this.skipped.noGold, 'document(s) have no gold and were not scored.'],
      [
        this.skipped.otherTask,
        `document(s) have gold that is not for ${this.task.name} and were not scored.`,
      ],
    ];
    const inGold = (label: string) => this.#goldLabels.has(label);
    const known = new Set([...this.known, ...this.#labelMap.values()]);
    const warnings = [
      ...[...skipped, ...notes].filter(([count]) => count > 0).map((note) => note.join(' ')),
      ...warnOfUnknownLabels(counts, this.options.names),
      ...warnOfUnusedNames('--ignore', this.#ignored, (label) => inGold(label) || known.has(label)),
      ...warnOfUnusedNames('--label-map', this.#labelMap.keys(), inGold),
    ];
    const headline = this.headline(counts, documents, (warning) => warnings.push(warning));
    const byLabel = Object.fromEntries(
      [...counts].map(([label, each]) => [label, { ...ratesOf(each), ...each }]),
    );
    return { ...headline, byLabel, confusion: confusion.toRecord(), documents, warnings };
  }

  /** A gold label under the model's name. */
  readonly respell = (label: string): string => {
    const mapped = this.#labelMap.get(label);
    return mapped === label ? label : this.#spelled(mapped ?? label);
  };

  /** The same, or undefined if it is left out. */
  protected rename(label: string): string | undefined {
    this.#goldLabels.add(label);
    const renamed = this.respell(label);
    return this.#ignored.has(label) || this.ignores(renamed) ? undefined : renamed;
  }

  protected ignores(name: string): boolean {
    return this.#ignored.has(name) || this.#only?.has(name) === false;
  }

  protected reasonToSkip(gold: Document): Reason | undefined {
    return this.task.labelsOf(gold) ? undefined : hasLabels(gold) ? 'otherTask' : 'noGold';
  }

  protected abstract count(gold: Document, prediction: Labels): void;

  protected total(): Total {
    return { confusion: this.confusion, documents: this.documents, notes: [] };
  }

  protected abstract headline(counts: Map<string, Counts>, documents: number, warn: Warn): Headline;

  #nothingToScore(): AcclimateError {
    const { otherTask, ignored, unscored } = this.skipped;
    const { name, words } = this.task;
    if (ignored + unscored + this.documents > 0)
      return new AcclimateError(
        'NO_GOLD',
        'Every gold label is ignored or skipped. Check --ignore and --label-map.',
      );
    if (otherTask === 0)
      return new AcclimateError('NO_GOLD', `No document has gold to score. Give ${words.formats}.`);
    const message = `The gold is of another kind, and ${name} needs ${words.gold}. Use gold of the model's kind.`;
    return new AcclimateError('WRONG_TASK', message);
  }
}
