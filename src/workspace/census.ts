// What a model finds in a corpus. Two of these, compared, are the signal that needs no labels.
// It is decoded from the logits chunk by chunk, each time, so that its memory does not grow with the corpus.
import { countFrom, type EngineScope } from '../engine/index.js';
import { namesOf } from '../model/state.js';
import type { Entities } from '../pipeline/backend.js';
import { classProbabilities, entityEnds } from '../pipeline/outputs.js';
import { argmax } from '../pipeline/probabilities.js';
import { sum } from '../pipeline/sequences.js';
import { totals } from '../team.js';
import type { Chunk, Corpus } from './corpus.js';
import { decodeOn, type Encoded } from './predictions.js';

/** One chunk's entities, or the classes of its inputs. In columns, which cost the garbage collector nothing. */
interface Findings {
  /** The same for the same entity, or the same class of the same input. */
  keys: Float64Array;
  sentences: Int32Array;
  /** Indices into the model's names. */
  labels: Int32Array;
  scores: Float32Array | Float64Array;
}

export interface Census extends Encoded {
  meanScore: number;
}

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

async function findingsIn(scope: EngineScope, encoded: Encoded, chunk: Chunk): Promise<Findings> {
  const { length: names } = namesOf(encoded.state);
  const output = await decodeOn(scope, encoded, chunk.sequences);
  return Array.isArray(output) ? classesIn(chunk, output, names) : entitiesIn(chunk, output, names);
}

export async function takeCensus(scope: EngineScope, corpus: Corpus, encoded: Encoded): Promise<Census> {
  const own = { count: 0, score: 0 };
  for (const chunk of corpus.chunks()) {
    const { scores } = await findingsIn(scope, encoded, chunk);
    own.count += scores.length;
    own.score += sum(scores);
  }
  const { count, score } = await totals(corpus.resources.team, own);
  return { ...encoded, meanScore: score / count };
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

export async function shiftFrom(
  scope: EngineScope,
  corpus: Corpus,
  before: Census,
  after: Encoded,
): Promise<Shift> {
  const { state } = after;
  const names = namesOf(state);
  const own = { source: names.map(() => 0), adapted: names.map(() => 0), sure: 0, kept: 0, changed: 0 };
  for (const chunk of corpus.chunks()) {
    const [old, now] = [await findingsIn(scope, before, chunk), await findingsIn(scope, after, chunk)];
    const [oldKeys, newKeys] = [new Set(old.keys), new Set(now.keys)];
    const changed = new Set<number>();
    for (const [at, key] of old.keys.entries()) {
      own.source[old.labels[at]]++;
      if (!newKeys.has(key)) changed.add(old.sentences[at]);
      own.sure += Number(old.scores[at] >= before.meanScore);
      own.kept += Number(old.scores[at] >= before.meanScore && newKeys.has(key));
    }
    for (const [at, key] of now.keys.entries()) {
      own.adapted[now.labels[at]]++;
      if (!oldKeys.has(key)) changed.add(now.sentences[at]);
    }
    own.changed += changed.size;
  }
  const { team } = corpus.resources;
  const [sources, adapteds] = [await totals(team, own.source), await totals(team, own.adapted)];
  const [sure, kept, changedSentences] = await totals(team, [own.sure, own.kept, own.changed]);
  const rows = names.map((label, index) => ({ label, source: sources[index], adapted: adapteds[index] }));
  const total = { source: sum(sources), adapted: sum(adapteds) };
  const telling =
    state.spec.task === 'tagging'
      ? [total].filter(({ source }) => source > 0)
      : rows.filter(({ source }) => source >= TELLING_COUNT);
  const found = rows.filter(({ source, adapted }) => source + adapted > 0);
  return {
    ...total,
    ratio: telling.length === 0 ? null : Math.min(...telling.map(({ source, adapted }) => adapted / source)),
    retained: sure === 0 ? 1 : kept / sure,
    byLabel: Object.fromEntries(found.map(({ label, ...counts }) => [label, counts])),
    changedSentences,
  };
}

/** PTST's healthy runs keep about 0.93 of the source's entities, and its collapsed one 0.16. */
export const RATIO = { collapsed: 0.5, drifted: 0.75 };

/** How far a student may stray: its count over the source's, and the share of the surer predictions that it keeps. */
export interface Bounds {
  ratio: [least: number, most: number];
  retained: number;
}

export const BOUNDS = {
  collapse: { ratio: [RATIO.drifted, Infinity], retained: 0 },
  loose: { ratio: [RATIO.drifted, 1 / RATIO.drifted], retained: 0 },
  strict: { ratio: [0.9, 1 / 0.9], retained: 0.97 },
} satisfies Record<string, Bounds>;
