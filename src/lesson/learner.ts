// The model that makes the guesses. Its top layers and head learn in short rounds, each from where the last one ended.
import { type EngineScope, type Handle, INFERENCE_TOKENS } from '../engine/index.js';
import { termContext } from '../methods/terms.js';
import { type ModelState, weightsOf, withWeights } from '../model/state.js';
import { Random } from '../random.js';
import type { Candidate } from '../tasks/index.js';
import type { Document, Predicted } from '../text/document.js';
import { namesIn } from '../text/labels.js';
import { FIT_DEFAULTS } from '../training/settings.js';
import { QUICK_FIT } from '../training/validation/quick-fit.js';
import { inTurns } from '../turns.js';
import type { Resources } from '../workspace/corpus.js';
import { FeatureBank } from '../workspace/feature-bank.js';
import { withNames } from '../workspace/grow.js';
import { UNNAMED } from '../workspace/label-set.js';

const STEPS = 8;
/** An answer has been learned once it has been in so many batches. */
const PASSES = 5;
/** New types are learned from nothing, and the source's top layers have dropped what tells them apart. Its own need only be corrected. */
const RATES = { new: 4e-4, known: 1.5e-4 };
const LAYERS = { new: 3, known: 1 };
/** A copy of the model is kept at each of these numbers of answers, for the curve. */
const MILESTONES = [10, 25, 50, 100, 200, 400, 800];
/** The latest so many answers are learned from. */
const MOST_ANSWERS = 1000;

const contentOf = ({ id, spans, label, labels }: Document) => JSON.stringify([id, spans, label, labels]);

/** Without its output, a tagger would give a type's entities its second choice. So it keeps those, unless all are replaced. */
export function headNames({ names, reader }: ModelState, keys: readonly string[]): string[] {
  const keeps = reader.units && names.some((name) => keys.includes(name));
  const own = new Set([...(keeps ? names : []), ...keys]);
  return [...new Set([...own, ...UNNAMED])].slice(0, Math.max(2, own.size));
}

export class Learner {
  /** The earlier models, and how many answers each had. */
  readonly snapshots: { answers: number; state: ModelState }[] = [];
  /** How many answers the present model has. */
  answers = 0;
  rounds = 0;
  #state: ModelState;
  /** The types for which it has more than a random head. */
  readonly #known: Set<string>;
  readonly #passes = new Map<string, number>();
  readonly #random: Random;
  /** Predictions, and whatever replaces the model or extends the corpus. */
  readonly #inTurn = inTurns();

  private constructor(
    private readonly bank: FeatureBank,
    private readonly depth: number,
    private readonly start: ModelState,
    /** Absent for a bare encoder. */
    readonly source: ModelState | undefined,
    seed: number,
  ) {
    [this.#state, this.#known, this.#random] = [start, new Set(source?.names), new Random(seed)];
  }

  /** `start` is `source`, grown to the lesson's types. It lasts as long as the resources' scope. */
  static async open(resources: Resources, start: ModelState, source: ModelState | undefined, seed: number) {
    const isKnown = start.names.every((name) => source?.names.includes(name));
    const depth = 1 + Math.max(0, start.spec.architecture.layers - (isKnown ? LAYERS.known : LAYERS.new));
    const caching = { depth, megabytes: FIT_DEFAULTS.cacheMegabytes, precision: start.network.precision };
    const bank = await FeatureBank.open(resources, start.reader, caching, ({ id, text }) => `${id}${text}`);
    return new Learner(bank, depth, start, source, seed);
  }

  get #scope(): EngineScope {
    return this.bank.corpus.resources.scope;
  }

  get readsUnits(): boolean {
    return this.start.reader.units !== undefined;
  }

  readonly knows = (key: string) => this.#known.has(key);

  /** By the present model, unless another is named. */
  predict(documents: Document[], state?: ModelState): Promise<Predicted[]> {
    return this.#inTurn(() =>
      this.bank.predict(state ?? this.#state, documents, this.start.network.precision),
    );
  }

  /** The same, with the model's doubts. Each document must be one passage. */
  weigh(documents: Document[]): Promise<(Predicted & { candidate: Candidate | undefined })[]> {
    return this.#inTurn(async () => {
      const [state, doubts] = [this.#state, new Map<Document, Candidate>()];
      const rows = await this.bank.predict(
        state,
        documents,
        state.network.precision,
        async (scope, block, logits) => {
          const read = await scope.call('readLogits', { logits });
          for (const [document, candidate] of state.task.doubts(state, block, [read]))
            doubts.set(document, candidate);
        },
      );
      return rows.map((row) => ({ ...row, candidate: doubts.get(row.document) }));
    });
  }

  /** How many of these answers it has yet to learn. */
  owed(gold: Document[]): number {
    return gold.slice(-MOST_ANSWERS).filter((own) => (this.#passes.get(contentOf(own)) ?? 0) < PASSES).length;
  }

  /** Gives the head these types, and keeps what it has learned of those that it had. */
  async retype(keys: readonly string[]): Promise<void> {
    const [names, had] = [headNames(this.#state, keys), this.#state.names];
    if (names.length === had.length && names.every((name) => had.includes(name))) return;
    for (const name of names.filter((own) => !had.includes(own))) {
      // A type that was removed, and is back, must be learned again.
      if (this.#known.delete(name)) this.#passes.clear();
    }
    await this.#replace(await withNames(this.#scope, this.#state, names, this.#random.below(2 ** 31)));
  }

  /** One round. Many answers at once are taken in their order, up to each milestone in turn. */
  async learn(all: Document[]): Promise<void> {
    const milestone = MILESTONES.at(this.snapshots.length) ?? Infinity;
    const latest = all.slice(-MOST_ANSWERS);
    // A few answers past it are not worth a round of their own.
    const isFar = latest.length > milestone + 5 && this.owed(latest.slice(0, milestone)) > 0;
    const gold = isFar ? latest.slice(0, milestone) : latest;
    const state = this.#state;
    const blocks = await this.#inTurn(() => this.bank.blocksOf(gold));
    const shown = new Set(gold.flatMap(namesIn));
    const isNew = [...shown].some((name) => !this.source?.names.includes(name));
    const student = await this.#scope.nested(async (scope) => {
      const terms = [
        await this.#inTurn(() =>
          state.task.term(termContext({ scope, source: state }, this.bank.corpus), blocks),
        ),
      ];
      const { batchSize, headRate, weightDecay, clipNorm, dropout, negligibleLoss } = QUICK_FIT.settings;
      const trainer = await scope.make('createTrainer', {
        ...{ headRate, weightDecay, clipNorm, dropout, negligibleLoss },
        ...{ model: weightsOf(state), corpus: this.bank.corpus.handle, cache: this.bank.corpus.cache },
        ...{ frozenDepth: this.depth, mostTokens: INFERENCE_TOKENS, epsilon: FIT_DEFAULTS.adamEpsilon },
        ...{
          seed: this.#random.below(2 ** 31),
          precision: state.network.precision === 'bf16' ? 'bf16' : undefined,
        },
      });
      for (let step = 0; step < STEPS; step++) {
        const sequences = this.bank.sequencesOf(this.#batchOf(gold, batchSize));
        // Each round has a new optimiser, whose first steps are its roughest.
        const share = Math.min((step + 1) / 3, (STEPS - step) / (STEPS - 2));
        const learningRate = share * (isNew ? RATES.new : RATES.known);
        if (sequences.length > 0) await scope.call('step', { trainer, sequences, terms, learningRate });
      }
      await scope.call('drain', { trainer });
      return this.#scope.adopt(scope.keep(await scope.make('student', { trainer })));
    });
    await this.#replace({ ...withWeights(state, student, state.network.temperature), thresholds: undefined });
    for (const name of shown) this.#known.add(name);
    this.answers = gold.length;
    this.rounds++;
    if (gold.length >= milestone && this.owed(gold) === 0)
      this.snapshots.push({ answers: gold.length, state: this.#state });
  }

  /** Half of it is what has been seen least, or more where much is owed. The rest keeps old answers in mind. */
  #batchOf(gold: Document[], size: number): Document[] {
    const shuffled = Array.from(this.#random.shuffled([...gold.keys()]), (index) => {
      const content = contentOf(gold[index]);
      return { document: gold[index], content, passes: this.#passes.get(content) ?? 0 };
    });
    const owed = shuffled.filter(({ passes }) => passes < PASSES).length;
    const least = shuffled
      .toSorted((a, b) => a.passes - b.passes)
      .slice(0, owed > size ? size - 1 : size / 2);
    const batch = [...new Set([...least, ...shuffled])].slice(0, size);
    for (const { content, passes } of batch) this.#passes.set(content, passes + 1);
    return batch.map(({ document }) => document);
  }

  #replace(next: ModelState): Promise<void> {
    return this.#inTurn(() => {
      const handlesOf = (state: ModelState): Handle[] => [weightsOf(state), state.network.scheme];
      const kept = new Set(
        [next, this.start, ...this.snapshots.map(({ state }) => state)].flatMap(handlesOf),
      );
      const spent = handlesOf(this.#state).filter((handle) => !kept.has(handle));
      this.#state = next;
      return this.#scope.free(spent);
    });
  }
}
