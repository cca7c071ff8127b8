// What the tasks share that read each input whole.
import type { Term } from '../../engine/index.js';
import { countFrom, sum } from '../../numbers.js';
import type { Output } from '../../pipeline/backend.js';
import type { Part } from '../../pipeline/blocks.js';
import { buildScheme } from '../../pipeline/scheme.js';
import type { Document } from '../../text/document.js';
import { type Candidate, wordKey } from '../doubt.js';
import type { StoredBlock, Task, TermContext } from '../task.js';
import { NEAR_WORDS } from './cues.js';

/** For each input, each member's probabilities. An input of several windows gets their mean. */
export function probabilitiesOf(
  sequenceCounts: Int32Array,
  output: Output,
  activate: (logits: Float32Array) => number[],
): number[][][] {
  const members = output as Float32Array[];
  const width = members[0].length / sum(sequenceCounts);
  let next = 0;
  return Array.from(sequenceCounts, (windows) => {
    const rows = countFrom((next += windows) - windows, windows);
    return members.map((logits) =>
      meanOf(Array.from(rows, (row) => activate(logits.subarray(row * width, (row + 1) * width)))),
    );
  });
}

export const meanOf = (rows: number[][]) =>
  rows[0].map((_, at) => sum(rows.map((row) => row[at] / rows.length)));

export const scoresOf = (names: readonly string[], probabilities: number[]) =>
  Object.fromEntries(names.map((name, index) => [name, probabilities[index]]));

/** `classesOf` gives what `createClassLabels` takes for one sequence. */
export async function classTerm(
  { scope, model, corpus, sequences: count, network }: TermContext,
  blocks: StoredBlock[],
  classesOf: (document: Document) => number[],
): Promise<Term> {
  let classes: Int32Array | undefined;
  for (const { parts, tokenized, sequences } of blocks) {
    let next = 0;
    for (const [part, { document }] of parts.entries()) {
      const own = classesOf(document);
      classes ??= new Int32Array(count * own.length).fill(-1);
      for (const sequence of sequences.subarray(next, (next += tokenized.sequenceCounts[part])))
        classes.set(own, sequence * own.length);
    }
  }
  const { temperature } = network;
  const labels = await scope.make('createClassLabels', {
    model,
    corpus,
    classes: classes ?? new Int32Array(),
    temperature,
  });
  return { labels, weight: 1 };
}

/** An input's doubt, shared among its words: those at its target, if it has one. */
export function doubtOf({ document, segments }: Part, doubt: number, stratum: string): [Document, Candidate] {
  const { text, focus = { start: 0, end: text.length } } = segments[0];
  const wordsOf = (start: number, end?: number) => text.slice(start, end).match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  const near = [
    ...wordsOf(0, focus.start).slice(-NEAR_WORDS),
    ...wordsOf(focus.start, focus.end),
    ...wordsOf(focus.end).slice(0, NEAR_WORDS),
  ];
  const words = new Set(near.map(wordKey));
  return [
    document,
    { doubts: new Map([...words].map((word) => [word, doubt / words.size])), cost: 1, stratum },
  ];
}

export const WHOLE_INPUTS = {
  foreignOptions: ['units', 'scheme'],
  withNames: (outputs, names) => [...outputs, ...names],
  nameOf: ({ names }, output) => names[output],
  // They are never decoded as a chain, so one tag serves, however many labels there are.
  labelling: (names) => ({ names, scheme: buildScheme(names.slice(0, 1), 'plain') }),
  saved: ({ reader, thresholds }) => ({
    markers: reader.needsTarget ? [...reader.markers] : undefined,
    targetSentence: reader.targetSentence,
    thresholds,
  }),
} satisfies Partial<Task>;
