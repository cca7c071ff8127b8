import { AcclimateError, emitWarning, type Warn } from '../errors.js';
import { pacer } from '../pace.js';
import type { Backend, Decoder } from '../pipeline/backend.js';
import { cutBlocks, type Part, pool, type TextBlock, tokenize } from '../pipeline/blocks.js';
import { overlapped, withPauses } from '../pipeline/flow.js';
import { type Control, startStage } from '../progress.js';
import { calibrated, type Calibration } from '../scoring/index.js';
import type { Rules } from '../tasks/index.js';
import { ALONE, inRounds, type Team } from '../team.js';
import type { Answered, Document, Documents, Predicted } from '../text/document.js';
import { type AnyState, backendOf } from './state.js';

export interface PredictingOptions extends Control {
  decoder?: Decoder | undefined;
  /** The documents' characters, where they are known. */
  total?: number | undefined;
  /** The documents may be slow to come, so those in hand are answered without waiting for a full block. */
  live?: boolean | undefined;
  /** Each rank runs its share of the blocks, and all get every prediction. */
  team?: Team | undefined;
  onWarning?: Warn | undefined;
}

export function withRules(row: Predicted, rules: Rules | undefined): Predicted {
  const { document, prediction } = row;
  if (!rules || !('spans' in prediction)) return row;
  return { document, prediction: { ...prediction, spans: rules.apply(document.text, prediction.spans) } };
}

export function withCalibration(row: Predicted, calibration: Calibration | undefined): Predicted {
  return calibration ? { ...row, prediction: calibrated(row.prediction, calibration) } : row;
}

/** Without what scores under `minScore`. The rules come after that, so none of their spans is left out. */
export function finished(row: Predicted, rules: Rules | undefined, minScore = 0): Answered {
  const { document, prediction } = row;
  if ('spans' in prediction) {
    const spans = prediction.spans.filter(({ score }) => score >= minScore);
    return withRules({ document, prediction: { ...prediction, spans } }, rules);
  }
  if ('label' in prediction)
    return prediction.score < minScore ? { document, prediction: { ...prediction, label: null } } : row;
  const labels = prediction.labels.filter((label) => prediction.scores[label] >= minScore);
  return { document, prediction: { ...prediction, labels } };
}

/** The documents that follow the first `count`. */
export async function* after(count: number, documents: AsyncIterable<Document>): AsyncGenerator<Document> {
  let seen = 0;
  for await (const document of documents) if (++seen > count) yield document;
  if (seen >= count) return;
  const message = `"skip" is ${count}, and there are only ${seen} inputs. Give the inputs of the earlier run, from their start.`;
  throw new AcclimateError('OPTION_INVALID', message);
}

/** Warns once if only some of a classifier's inputs have a target. */
function watchTargets(warn: Warn): (block: TextBlock) => void {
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
  documents: Documents,
  { decoder = 'viterbi', total, live, team = ALONE, onWarning = emitWarning, ...control }: PredictingOptions,
  backend: Backend = backendOf(state, control.signal),
): AsyncGenerator<Predicted> {
  const assemble = state.task.assembler(state);
  const watch = watchTargets(onWarning);
  const advance = startStage(control, 'predict', total);
  const pace = pacer(control.signal);
  let reached = 0;
  let latest: Promise<unknown> | undefined;
  const source =
    live && Symbol.asyncIterator in documents
      ? withPauses(documents, () => Promise.allSettled([latest]))
      : documents;
  async function runBlock(parts: Part[] | undefined) {
    const tokenized = parts && (await tokenize(parts, state.reader));
    return tokenized && { tokenized, output: await backend(tokenized, decoder) };
  }
  async function* answered() {
    const rounds = inRounds(team, cutBlocks(source, state.reader));
    for await (const { item, result } of overlapped(
      rounds,
      (round) => (latest = runBlock(round.at(team.rank))),
    )) {
      for (const [index, { tokenized, output }] of (await pool(team, item, result)).entries())
        yield { block: { parts: item[index], tokenized }, output };
    }
  }
  for await (const { block, output } of answered()) {
    watch(block);
    let characters = 0;
    for (const { document, segments, last } of block.parts) {
      const end = last ? document.text.length : (segments.at(-1)?.offset ?? reached);
      characters += end - reached;
      reached = last ? 0 : end;
    }
    advance(characters);
    for (const row of assemble(block, output)) {
      yield withCalibration(row, state.calibration);
      await pace();
    }
  }
}

/** Of documents that have been read before, and so need no warnings. The scores are not calibrated. */
export async function predictAll(
  state: AnyState,
  documents: Document[],
  options: PredictingOptions,
): Promise<Predicted[]> {
  const rows: Predicted[] = [];
  const raw = { ...state, calibration: undefined };
  for await (const row of predictDocuments(raw, documents, { ...options, onWarning: () => undefined }))
    rows.push(row);
  return rows;
}
