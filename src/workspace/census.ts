// What a model finds in a corpus. Two of these, compared, are the signal that needs no labels.
// It is decoded from the logits chunk by chunk, each time, so that its memory does not grow with the corpus.
import type { EngineScope } from '../engine/index.js';
import { sum } from '../numbers.js';
import type { Manifest } from '../pretrained/index.js';
import { calibratedScore } from '../scoring/calibration.js';
import type { Finding } from '../tasks/index.js';
import { totals } from '../team.js';
import type { Chunk, Corpus } from './corpus.js';
import { decodeOn, type Encoded } from './predictions.js';

export interface Census extends Encoded {
  meanScore: number;
}

async function findingsIn(scope: EngineScope, encoded: Encoded, chunk: Chunk): Promise<Finding[]> {
  return encoded.state.task.findings(encoded.state, chunk, await decodeOn(scope, encoded, chunk.sequences));
}

export async function takeCensus(scope: EngineScope, corpus: Corpus, encoded: Encoded): Promise<Census> {
  const own = { count: 0, score: 0 };
  for (const chunk of corpus.chunks()) {
    const found = await findingsIn(scope, encoded, chunk);
    own.count += found.length;
    own.score += sum(found.map(({ score }) => score));
  }
  const { count, score } = await totals(corpus.resources.team, own);
  return { ...encoded, meanScore: score / count };
}

/** For a model's manifest. Rules would add to what it finds, so a model that has them gets none. */
export async function profileOf(
  scope: EngineScope,
  corpus: Corpus,
  encoded: Encoded,
): Promise<Manifest['profile']> {
  const { names, reader, rules, calibration } = encoded.state;
  if (rules) return undefined;
  const own = { counts: names.map(() => 0), score: 0 };
  for (const chunk of corpus.chunks()) {
    for (const { label, score } of await findingsIn(scope, encoded, chunk)) {
      own.counts[label]++;
      own.score += calibration ? calibratedScore(score, calibration) : score;
    }
  }
  const [score, ...counts] = await totals(corpus.resources.team, [own.score, ...own.counts]);
  return {
    amount: reader.units ? corpus.size.characters : corpus.size.documents,
    counts: Object.fromEntries(names.map((name, index) => [name, counts[index]])),
    meanScore: Math.round((1000 * score) / Math.max(1, sum(counts))) / 1000,
  };
}

/** What the source and the adapted model find: entities, classes or labels. */
export interface Shift {
  source: number;
  adapted: number;
  /**
   * The count over the source's. For a classifier it is that of the class which shrank most. Null where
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
  const { task, names } = after.state;
  const own = { source: names.map(() => 0), adapted: names.map(() => 0), sure: 0, kept: 0, changed: 0 };
  for (const chunk of corpus.chunks()) {
    const [old, now] = [await findingsIn(scope, before, chunk), await findingsIn(scope, after, chunk)];
    const [oldKeys, newKeys] = [old, now].map((found) => new Set(found.map(({ key }) => key)));
    const changed = new Set<number>();
    for (const { key, sentence, label, score } of old) {
      own.source[label]++;
      if (!newKeys.has(key)) changed.add(sentence);
      own.sure += Number(score >= before.meanScore);
      own.kept += Number(score >= before.meanScore && newKeys.has(key));
    }
    for (const { key, sentence, label } of now) {
      own.adapted[label]++;
      if (!oldKeys.has(key)) changed.add(sentence);
    }
    own.changed += changed.size;
  }
  const { team } = corpus.resources;
  const [sources, adapteds] = [await totals(team, own.source), await totals(team, own.adapted)];
  const [sure, kept, changedSentences] = await totals(team, [own.sure, own.kept, own.changed]);
  const rows = names.map((label, index) => ({ label, source: sources[index], adapted: adapteds[index] }));
  const total = { source: sum(sources), adapted: sum(adapteds) };
  const telling = task.exclusive
    ? rows.filter(({ source }) => source >= TELLING_COUNT)
    : [total].filter(({ source }) => source > 0);
  const found = rows.filter(({ source, adapted }) => source + adapted > 0);
  return {
    ...total,
    ratio: telling.length === 0 ? null : Math.min(...telling.map(({ source, adapted }) => adapted / source)),
    retained: sure === 0 ? 1 : kept / sure,
    byLabel: Object.fromEntries(found.map(({ label, ...counts }) => [label, counts])),
    changedSentences,
  };
}
