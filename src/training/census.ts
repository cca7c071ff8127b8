// What a model finds in a corpus. Two of these, compared, are the signal that needs no labels.
import { decodeMembers, type Session } from '../engine/index.js';
import { type ModelState, namesOf } from '../model/state.js';
import { classProbabilities, entityEnds } from '../pipeline/outputs.js';
import { argmax } from '../pipeline/probabilities.js';
import { sum } from '../pipeline/sequences.js';
import type { Corpus, Outputs } from './corpus.js';

export interface Census {
  /** Of each entity type, or class. */
  counts: Map<string, number>;
  /** For each sentence, a hash of what was found there. */
  findings: number[];
}

/** `outputs` has those of each of the model's members. */
export async function takeCensus(
  session: Session,
  state: ModelState,
  corpus: Corpus,
  outputs: Outputs[],
): Promise<Census> {
  const names = namesOf(state);
  const counts = names.map(() => 0);
  const findings: number[] = [];
  for (const [index, chunk] of corpus.chunks.entries()) {
    const logits = outputs.map((own) => own[index]);
    const output = await decodeMembers(session, state.network, logits, 'viterbi');
    if (Array.isArray(output)) {
      for (const best of classProbabilities(chunk.sequenceCounts, output, names.length).map(argmax)) {
        counts[best]++;
        findings.push(best);
      }
      continue;
    }
    let entity = 0;
    for (const end of entityEnds(chunk, output)) {
      let hash = 0;
      for (; entity < end; entity++) {
        counts[output.types[entity]]++;
        for (const column of [output.firsts, output.lasts, output.types]) {
          hash = Math.imul(hash + column[entity] + 1, 0x9e3779b1);
        }
      }
      findings.push(hash);
    }
  }
  return { counts: new Map(names.map((name, index) => [name, counts[index]])), findings };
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
  byLabel: Record<string, { source: number; adapted: number }>;
  changedSentences: number;
}

/** A class with fewer predictions than this can halve by chance. */
const TELLING_COUNT = 10;

export function compareCensuses(before: Census, after: Census, { checkpoint }: ModelState): Shift {
  const rows = [...after.counts].map(
    ([label, adapted]) => [label, { source: before.counts.get(label) ?? 0, adapted }] as const,
  );
  const [source, adapted] = [sum(before.counts.values()), sum(after.counts.values())];
  const telling =
    checkpoint.task === 'tagging'
      ? [{ source, adapted }].filter((counts) => counts.source > 0)
      : rows.map(([, counts]) => counts).filter((counts) => counts.source >= TELLING_COUNT);
  return {
    source,
    adapted,
    ratio: telling.length === 0 ? null : Math.min(...telling.map((counts) => counts.adapted / counts.source)),
    byLabel: Object.fromEntries(rows.filter(([, counts]) => counts.source + counts.adapted > 0)),
    changedSentences: after.findings.filter((hash, index) => hash !== before.findings[index]).length,
  };
}

/** PTST's healthy runs keep about 0.93 of the source's entities, and its collapsed one 0.16. */
export const RATIO = { collapsed: 0.5, drifted: 0.75 };

export function hasDrifted({ ratio }: Shift): boolean {
  return ratio !== null && (ratio < RATIO.drifted || ratio > 1 / RATIO.drifted);
}
