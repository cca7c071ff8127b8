// What a model finds in a corpus. Two of these, compared, are the signal that needs no labels.
import { countFrom, decodeMembers, type Session } from '../engine/index.js';
import { pacer } from '../formats/index.js';
import { type ModelState, namesOf } from '../model/state.js';
import type { Entities } from '../pipeline/backend.js';
import { classProbabilities, entityEnds } from '../pipeline/outputs.js';
import { argmax } from '../pipeline/probabilities.js';
import { sum } from '../pipeline/sequences.js';
import type { Chunk, Corpus, Outputs } from './corpus.js';

/** One chunk's entities, or the classes of its inputs. In columns, which cost the garbage collector nothing. */
interface Findings {
  /** The same for the same entity, or the same class of the same input. */
  keys: Float64Array;
  sentences: Int32Array;
  /** Indices into the model's names. */
  labels: Int32Array;
  scores: Float32Array | Float64Array;
}

export type Census = Findings[];

function classesIn({ sequenceCounts }: Chunk, logits: Float32Array[], classes: number): Findings {
  const rows = classProbabilities(sequenceCounts, logits, classes);
  const labels = Int32Array.from(rows, argmax);
  return {
    keys: Float64Array.from(labels, (label, sentence) => sentence * classes + label),
    sentences: countFrom(0, rows.length),
    labels,
    scores: Float64Array.from(labels, (label, sentence) => rows[sentence][label]),
  };
}

function entitiesIn(chunk: Chunk, entities: Entities, names: number): Findings {
  const { firsts, lasts, types, scores } = entities;
  const units = sum(chunk.unitCounts);
  const sentences = new Int32Array(types.length);
  const ends = entityEnds(chunk, entities);
  ends.forEach((end, sentence) => sentences.fill(sentence, sentence > 0 ? ends[sentence - 1] : 0, end));
  const keys = Float64Array.from(types, (type, at) => (firsts[at] * units + lasts[at]) * names + type);
  return { keys, sentences, labels: types, scores };
}

/** `outputs` has those of each of the model's members. */
export async function takeCensus(
  session: Session,
  state: ModelState,
  corpus: Corpus,
  outputs: Outputs[],
): Promise<Census> {
  const { length: names } = namesOf(state);
  const census: Census = [];
  for (const [index, chunk] of corpus.chunks.entries()) {
    const logits = outputs.map((own) => own[index]);
    const output = await decodeMembers(session, state.network, logits, 'viterbi');
    census.push(Array.isArray(output) ? classesIn(chunk, output, names) : entitiesIn(chunk, output, names));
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

export async function compareCensuses(before: Census, after: Census, state: ModelState): Promise<Shift> {
  const rows = namesOf(state).map((label) => ({ label, source: 0, adapted: 0 }));
  const countOf = (census: Census) => sum(census.map(({ keys }) => keys.length));
  const total = { source: countOf(before), adapted: countOf(after) };
  const mean = sum(before.map(({ scores }) => sum(scores))) / total.source;
  const sure = { all: 0, kept: 0 };
  let changedSentences = 0;
  const pace = pacer();
  for (const [index, old] of before.entries()) {
    const now = after[index];
    const [oldKeys, newKeys] = [new Set(old.keys), new Set(now.keys)];
    const changed = new Set<number>();
    for (const [at, key] of old.keys.entries()) {
      rows[old.labels[at]].source++;
      if (!newKeys.has(key)) changed.add(old.sentences[at]);
      sure.all += Number(old.scores[at] >= mean);
      sure.kept += Number(old.scores[at] >= mean && newKeys.has(key));
    }
    for (const [at, key] of now.keys.entries()) {
      rows[now.labels[at]].adapted++;
      if (!oldKeys.has(key)) changed.add(now.sentences[at]);
    }
    changedSentences += changed.size;
    await pace();
  }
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
    changedSentences,
  };
}

/** PTST's healthy runs keep about 0.93 of the source's entities, and its collapsed one 0.16. */
export const RATIO = { collapsed: 0.5, drifted: 0.75 };
