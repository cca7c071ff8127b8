// Which texts are most worth an answer, from a person or from a teacher.
import { encodeMembers, EngineScope } from '../engine/index.js';
import type { ModelState } from '../model/state.js';
import { sum } from '../numbers.js';
import { readBlocks } from '../pipeline/blocks.js';
import { type Control, startStage } from '../progress.js';
import { type Candidate, noveltyOf } from '../tasks/index.js';
import type { Document } from '../text/document.js';
import { hasLabels } from '../text/labels.js';
import { splitSentences } from '../text/sentences.js';
import { selectDiverse } from './selection.js';

/** Of the sample from which they are chosen. */
export const POOL_TOKENS = 200_000;

export const contentOf = ({ text, target }: Document) => JSON.stringify([text, target?.start, target?.end]);

/** A tagger's gold may be whole documents, while the pool has their sentences. */
function labelledContents(document: Document): string[] {
  const { text, spans } = document;
  if (!spans) return hasLabels(document) ? [contentOf(document)] : [];
  const sentences = Array.from(splitSentences(text), ({ start, end }) => text.slice(start, end));
  return [text, ...sentences].map((part) => contentOf({ ...document, text: part }));
}

export function withoutLabelled(pool: Document[], gold: Document[]): Document[] {
  const done = new Set(gold.flatMap(labelledContents));
  return pool.filter((document) => /\S/.test(document.text) && !done.has(contentOf(document)));
}

async function weigh(
  state: ModelState,
  pool: Document[],
  { signal, onProgress }: Control,
): Promise<Map<Document, Candidate>> {
  const { network, reader, task, threads } = state;
  const advance = startStage({ onProgress }, 'predict', sum(pool.map(({ text }) => text.length)));
  const candidates = new Map<Document, Candidate>();
  for await (const block of readBlocks(pool, reader)) {
    const logits = await EngineScope.run({ threads, signal }, async (scope) => {
      const handles = await encodeMembers(scope, network, block.tokenized);
      return Promise.all(handles.map((own) => scope.call('readLogits', { logits: own })));
    });
    for (const [document, candidate] of task.doubts(state, block, logits))
      candidates.set(document, candidate);
    advance(sum(block.parts.map(({ document, last }) => (last ? document.text.length : 0))));
  }
  return candidates;
}

/** `names` are those that are wanted. A model's doubts say nothing of one that it lacks. */
export async function mostUseful(
  state: ModelState,
  names: readonly string[],
  pool: Document[],
  count: number,
  control: Control,
): Promise<Document[]> {
  const distinct = [
    ...new Map(pool.toReversed().map((document) => [contentOf(document), document])).values(),
  ].reverse();
  const candidates =
    state.spec.bare || names.some((name) => !state.names.includes(name))
      ? new Map(distinct.map((document) => [document, noveltyOf(document.text)]))
      : await weigh(state, distinct, control);
  const documents = [...candidates.keys()];
  const picks = await selectDiverse([...candidates.values()], count, control.signal);
  return picks.map((index) => documents[index]);
}
