// The twin of native/crf/decode.cpp, for where the engine is absent. Over L units and T tags:
//   score(y) = start[y₀] + Σⱼ logits[j, yⱼ] / τ + Σⱼ transitions[yⱼ₋₁, yⱼ],   P(y) = exp score(y) / Z
import { argmax } from '../numbers.js';
import type { Decoder } from '../pipeline/backend.js';
import type { Entity } from '../pipeline/ensemble.js';
import type { SchemeTables } from '../pipeline/scheme.js';
import { LogMatrix, logSumExp, plus } from './log-matrix.js';

export interface CrfWeights {
  /** [from, to] */
  transitions: Float32Array;
  start: Float32Array;
}

type Found = Omit<Entity, 'score'>;

export class Crf {
  readonly #start: Float64Array;
  readonly #end: Float64Array;
  readonly #moves: LogMatrix;
  /** The moves that continue an entity, and those that do not. */
  readonly #joins: LogMatrix;
  readonly #breaks: LogMatrix;
  /** Transposed, for the backward scan. */
  readonly #movesBack: LogMatrix;
  readonly #breaksBack: LogMatrix;

  constructor(
    private readonly scheme: SchemeTables,
    { transitions, start }: CrfWeights,
    private readonly temperature: number,
  ) {
    const { tags, opens, follows, closes, joins } = scheme;
    const move = (from: number, to: number, joined?: number) => {
      const at = from * tags + to;
      return follows[at] && joins[at] === (joined ?? joins[at]) ? transitions[at] : -Infinity;
    };
    this.#start = Float64Array.from(start, (score, tag) => (opens[tag] ? score : -Infinity));
    this.#end = Float64Array.from(closes, (may) => (may ? 0 : -Infinity));
    this.#moves = new LogMatrix(tags, move);
    this.#joins = new LogMatrix(tags, (from, to) => move(from, to, 1));
    this.#breaks = new LogMatrix(tags, (from, to) => move(from, to, 0));
    this.#movesBack = new LogMatrix(tags, (to, from) => move(from, to));
    this.#breaksBack = new LogMatrix(tags, (to, from) => move(from, to, 0));
  }

  /** One sentence's entities, from its logits [L, T]. */
  decode(logits: Float32Array, decoder: Decoder): Entity[] {
    const { tags } = this.scheme;
    const emissions = Array.from({ length: logits.length / tags }, (_, unit) =>
      new Float64Array(logits.subarray(unit * tags, (unit + 1) * tags)).map(
        (logit) => logit / this.temperature,
      ),
    );
    if (emissions.length === 0) return [];
    const path = decoder === 'viterbi' ? this.#bestPath(emissions) : emissions.map(argmax);
    const found = this.#entitiesOf(path);
    return found.length === 0 ? [] : this.#scored(found, emissions);
  }

  /** For each unit and tag, the best or the total score of the paths that end there. */
  #forward(emissions: Float64Array[], how: 'best' | 'total'): Float64Array[] {
    let scores = this.#start;
    return emissions.map((own, unit) => (scores = plus(own, unit === 0 ? scores : this.#moves[how](scores))));
  }

  /** Ties go to the lower tag. */
  #bestPath(emissions: Float64Array[]): number[] {
    let onward = this.#end;
    const backwards = this.#forward(emissions, 'best')
      .reverse()
      .map((scores) => {
        const tag = argmax(plus(scores, onward));
        onward = this.#moves.columns[tag];
        return tag;
      });
    return backwards.reverse();
  }

  /** An entity whose first tag cannot open one, or whose last cannot close one, is dropped. */
  #entitiesOf(path: number[]): Found[] {
    const { tags, opens, closes, joins, types } = this.scheme;
    const found: Found[] = [];
    for (let first = 0, last = 0; first < path.length; first = ++last) {
      while (last + 1 < path.length && joins[path[last] * tags + path[last + 1]]) last++;
      const type = types[path[first]];
      if (type >= 0 && opens[path[first]] && closes[path[last]]) found.push({ first, last, type });
    }
    return found;
  }

  /** An entity's score is the probability of all paths that break at both of its ends and nowhere between. */
  #scored(found: Found[], emissions: Float64Array[]): Entity[] {
    const final = emissions.length - 1;
    const forward = this.#forward(emissions, 'total');
    const logPartition = logSumExp(plus(forward[final], this.#end));
    // Of the paths that start at a unit, with its own emission.
    const backward = Array<Float64Array>(emissions.length);
    for (let unit = final; unit > found[0].last; unit--)
      backward[unit] = plus(
        emissions[unit],
        unit === final ? this.#end : this.#movesBack.total(backward[unit + 1]),
      );

    return found.map(({ first, last, type }) => {
      const before = first === 0 ? this.#start : this.#breaks.total(forward[first - 1]);
      const after = last === final ? this.#end : this.#breaksBack.total(backward[last + 1]);
      let inside = plus(before, emissions[first]);
      for (let unit = first + 1; unit <= last; unit++)
        inside = plus(this.#joins.total(inside), emissions[unit]);
      const ofType = plus(inside, after).filter((_, tag) => this.scheme.types[tag] === type);
      return { first, last, type, score: Math.min(1, Math.exp(logSumExp(ofType) - logPartition)) };
    });
  }
}
