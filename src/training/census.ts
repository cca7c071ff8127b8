// What a model finds in a corpus. Two of these, compared, are the signal that needs no labels.
import { decodeMembers, type Session } from '../engine/index.js';
import { type ModelState, namesOf } from '../model/state.js';
import { classProbabilities, entityEnds } from '../pipeline/outputs.js';
import { argmax } from '../pipeline/probabilities.js';
import { sum } from '../pipeline/sequences.js';
import type { Corpus, Outputs } from './corpus.js';

const LENGTHS = 4096;

/** An entity, or the class of an input. */
interface Finding {
  sentence: number;
  /** An index into the model's names. */
  label: number;
  score: number;
}

/** By a number that is the same for the same entity, or the same class of the same input. */
export type Census = Map<number, Finding>;

/** `outputs` has those of each of the model's members. */
export async function takeCensus(
  session: Session,
  state: ModelState,
  corpus: Corpus,
  outputs: Outputs[],
): Promise<Census> {
  const { length: labels } = namesOf(state);
  const census: Census = new Map();
  let [sentence, firstUnit] = [0, 0];
  for (const [index, chunk] of corpus.chunks.entries()) {
    const logits = outputs.map((own) => own[index]);
    const output = await decodeMembers(session, state.network, logits, 'viterbi');
    if (Array.isArray(output)) {
      for (const probabilities of classProbabilities(chunk.sequenceCounts, output, labels)) {
        const label = argmax(probabilities);
        census.set(sentence * labels + label, { sentence: sentence++, label, score: probabilities[label] });
      }
      continue;
    }
    const { firsts, lasts, types, scores } = output;
    let entity = 0;
    for (const end of entityEnds(chunk, output)) {
      for (; entity < end; entity++) {
        const extent = (firstUnit + firsts[entity]) * LENGTHS + ((lasts[entity] - firsts[entity]) % LENGTHS);
        census.set(extent * labels + types[entity], {
          sentence,
          label: types[entity],
          score: scores[entity],
        });
      }
      sentence++;
    }
    firstUnit += sum(chunk.unitCounts);
  }
  return census;
}

/** What the source and the adapted model find: a tagger's entities, or a classifier's classes. */
export interface Shift {
  source: number;
  adapted: number;
  /**
   * A tagger's count over its source's. For a classifier it is that of the class which shrank most. Null where
   * the source finds nothing.
   */
  ratio: number | null;
  /** The share of the source's surer predictions, those above its mean score, that are kept. */
  retained: number;
  byLabel: Record<string, { source: number; adapted: number }>;
  changedSentences: number;
}

/** A class with fewer predictions than this can halve by chance. */
const TELLING_COUNT = 10;

export function compareCensuses(before: Census, after: Census, state: ModelState): Shift {
  const rows = namesOf(state).map((label) => ({ label, source: 0, adapted: 0 }));
  const mean = sum(Array.from(before.values(), ({ score }) => score)) / before.size;
  const changed = new Set<number>();
  const sure = { all: 0, kept: 0 };
  for (const [key, { label, sentence, score }] of before) {
    rows[label].source++;
    if (!after.has(key)) changed.add(sentence);
    sure.all += Number(score >= mean);
    sure.kept += Number(score >= mean && after.has(key));
  }
  for (const [key, { label, sentence }] of after) {
    rows[label].adapted++;
    if (!before.has(key)) changed.add(sentence);
  }
  const total = { source: before.size, adapted: after.size };
  const telling =
    state.checkpoint.task === 'tagging'
      ? [total].filter(({ source }) => source > 0)
      : rows.filter(({ source }) => source >= TELLING_COUNT);
  const found = rows.filter(({ source, adapted }) => source + adapted > 0);
  return {
    ...total,
    ratio: telling.length === 0 ? null : Math.min(...telling.map(({ source, adapted }) => adapted / source)),
    retained: sure.all === 0 ? 1 : sure.kept / sure.all,
    byLabel: Object.fromEntries(found.map(({ label, ...counts }) => [label, counts])),
    changedSentences: changed.size,
  };
}

/** PTST's healthy runs keep about 0.93 of the source's entities, and its collapsed one 0.16. */
export const RATIO = { collapsed: 0.5, drifted: 0.75 };
