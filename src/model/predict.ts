import { emitWarning, pacer } from '../formats/index.js';
import type { Backend, Decoder } from '../pipeline/backend.js';
import { type Block, PAUSE, readBlocks } from '../pipeline/blocks.js';
import { Assembler, type Predicted } from '../pipeline/outputs.js';
import type { Rules } from '../pipeline/rules.js';
import { type Control, startStage } from '../progress.js';
import type { Document } from '../text/document.js';
import { type AnyState, backendOf, namesOf } from './state.js';

export interface PredictingOptions extends Control {
  decoder?: Decoder | undefined;
  /** The documents' characters, where they are known. */
  total?: number | undefined;
  /** The documents may be slow to come, so those in hand are answered without waiting for a full block. */
  live?: boolean | undefined;
  onWarning?: ((message: string) => void) | undefined;
}

export function withRules(row: Predicted, rules: Rules | undefined): Predicted {
  const { document, prediction } = row;
  if (!rules || !('spans' in prediction)) return row;
  return { document, prediction: { ...prediction, spans: rules.apply(document.text, prediction.spans) } };
}

/**
 * Starts `work` on each item as soon as it is read, and reads one ahead, so that the engine never waits for the
 * tokenizer or for the caller.
 */
async function* overlapped<Item, Result>(items: AsyncGenerator<Item>, work: (item: Item) => Promise<Result>) {
  const running = new Set<Promise<Result>>();
  let stopped = false;
  const start = async () => {
    const next = await items.next();
    if (next.done || stopped) return undefined;
    const result = work(next.value);
    const forget = () => running.delete(result);
    running.add(result);
    result.then(forget, forget);
    return { item: next.value, result };
  };
  try {
    for (let current = await start(); current;) {
      const following = start();
      following.catch(() => undefined);
      yield { item: current.item, result: await current.result };
      current = await following;
    }
  } finally {
    stopped = true;
    // This waits for a read in progress, which on a quiet stream may never end.
    items.return(undefined).catch(() => undefined);
    await Promise.allSettled(running);
  }
}

const IDLE_MILLISECONDS = 5;

/**
 * Adds a pause where the source has been idle and `engineFree` has settled. Until the engine is free, waiting
 * for a larger block costs nothing.
 */
async function* withPauses(documents: AsyncIterable<Document>, engineFree: () => Promise<unknown>) {
  const source = documents[Symbol.asyncIterator]();
  try {
    for (;;) {
      const coming = source.next();
      let timer: NodeJS.Timeout | undefined;
      const idle = new Promise((resolve) => (timer = setTimeout(resolve, IDLE_MILLISECONDS)));
      const pause = idle.then(engineFree).then(() => PAUSE);
      if ((await Promise.race([coming, pause]).finally(() => clearTimeout(timer))) === PAUSE) yield PAUSE;
      const next = await coming;
      if (next.done) return;
      yield next.value;
    }
  } finally {
    await source.return?.();
  }
}

/** Warns once if only some of a classifier's inputs have a target. */
function watchTargets(warn: (message: string) => void): (block: Block) => void {
  const seen = new Set<boolean>();
  return ({ parts }) => {
    if (seen.size === 2) return;
    for (const { segments } of parts) seen.add(segments.at(0)?.focus !== undefined);
    if (seen.size < 2) return;
    warn('Some inputs have a target and some have none. If the model classifies a target, mark one in each.');
  };
}

/** The model's own predictions, in order. Its rules are not applied. */
export async function* predictDocuments(
  state: AnyState,
  documents: AsyncIterable<Document> | Iterable<Document>,
  { decoder = 'viterbi', total, live, onWarning = emitWarning, ...control }: PredictingOptions,
  backend: Backend = backendOf(state, control.signal),
): AsyncGenerator<Predicted> {
  const assembler = new Assembler(namesOf(state));
  const watch = watchTargets(onWarning);
  const advance = startStage(control, 'predict', total);
  const pace = pacer(control.signal);
  let reached = 0;
  let latest: Promise<unknown> | undefined;
  const source =
    live && Symbol.asyncIterator in documents
      ? withPauses(documents, () => Promise.allSettled([latest]))
      : documents;
  const blocks = overlapped(
    readBlocks(source, state.reader),
    ({ tokenized }) => (latest = backend(tokenized, decoder)),
  );
  for await (const { item: block, result } of blocks) {
    watch(block);
    let characters = 0;
    for (const { document, segments, last } of block.parts) {
      const end = last ? document.text.length : (segments.at(-1)?.offset ?? reached);
      characters += end - reached;
      reached = last ? 0 : end;
    }
    advance(characters);
    for (const row of assembler.add(block, result)) {
      yield row;
      await pace();
    }
  }
}
