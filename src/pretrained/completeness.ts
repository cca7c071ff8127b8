// Refuses a model that has lost a part, and would load all the same and give wrong answers.
import { AcclimateError } from '../errors.js';
import { familyOf, type StoredParameter } from '../families/index.js';
import { FOREIGN_CRF } from './crf.js';
import { corrupt, unsupported } from './faults.js';
import type { ModelFiles } from './files.js';
import { CRF_FILE, MANIFEST_FILE } from './manifest.js';
import type { Parts } from './parts.js';
import { buildTokenizer } from './tokenizer/build.js';
import { type TokenizerFiles, TokenizerInput } from './tokenizer/input.js';
import type { TensorLocation } from './types.js';
import { readValues } from './weights/tensors.js';

/** Weights that we save name the files beside them. Older ones are known by what is left of those. */
export async function requireSavedFiles(
  files: ModelFiles,
  { config, tensors }: Parts,
  hasCrf: boolean,
  found: { manifest: boolean; crf: boolean },
): Promise<void> {
  const isOurs =
    found.manifest || found.crf || (config.looksLikeOurs && (await files.mayHave?.(MANIFEST_FILE)));
  const known = isOurs ? [MANIFEST_FILE, ...(hasCrf ? [CRF_FILE] : [])] : [];
  for (const name of tensors.savedWith ?? known) {
    if (await files.find(name)) continue;
    const message = `The model has lost the ${name} that acclimate saved it with. Copy or download all of its files.`;
    throw new AcclimateError('MODEL_NOT_FOUND', message, { file: files.place });
  }
}

/** What no prediction reads: buffers, an unused pooler, the heads of pretraining, and a loss's class weights. */
const IDLE = [
  /\.(position|token_type)_ids$|(^|\.)pooler\.|^_?(loss|criterion|class_weight)/,
  /^(cls|lm_head|qa_outputs|decoder|(lm|mask|discriminator)_predictions)\.|^vocab_/,
];

export function refuseLeftovers(
  { config, tensors, adapter }: Parts,
  used: StoredParameter[],
  bare: boolean,
  mayHaveCrf: boolean,
): void {
  const { prefix, idle } = familyOf(config.encoder);
  const placed = new Set([...used.map(({ stored }) => stored), ...(adapter?.tensors.byName.keys() ?? [])]);
  for (const name of tensors.byName.keys()) {
    if (
      placed.has(name) ||
      [...IDLE, idle].some((pattern) => pattern?.test(name)) ||
      (mayHaveCrf && FOREIGN_CRF.test(name))
    )
      continue;
    if (name.startsWith(`${prefix}.`) && /\.layers?\.\d+\./.test(name))
      throw corrupt(config.file, `This has no place for the weight ${name}, so it is not the model's own.`);
    // A new head, or an adapter's, replaces whatever was above the encoder.
    if ((bare || adapter) && !name.startsWith(`${prefix}.`)) continue;
    const message = `The config has no place for the weight ${name}, without which the answers would differ. Choose a model that is an encoder and a head alone.`;
    throw unsupported(tensors.file, message);
  }
}

/** How far some rows of a table lie from their neighbours. */
async function spreadOf(table: TensorLocation, from: number, to: number): Promise<number> {
  const values = await readValues(table, from, Math.min(to, from + 32));
  const width = table.shape[1];
  const squares = values.subarray(width).reduce((sum, value, at) => sum + (value - values[at]) ** 2, 0);
  return Math.sqrt(squares / (values.length - width));
}

/** In BERT and MiniLM, rows that were never learned have under half the spread of the others. */
const LEARNED_SPREAD = 0.7;

/**
 * A vocab.txt that is cut short still parses, and leaves rows of the word table spare. So does padding, but
 * that is a few rows, or rounds the size up, or was never learned.
 */
export async function refuseShortVocabulary(
  files: TokenizerFiles,
  table: TensorLocation,
  mayHaveLostMarkers: boolean,
): Promise<void> {
  const mayLackMarkers = mayHaveLostMarkers && !files.contents['added_tokens.json'];
  if (files.contents['tokenizer.json'] || !(files.contents['vocab.txt'] || mayLackMarkers)) return;
  const input = new TokenizerInput(files);
  const rows = files.vocabulary;
  const mayBeCut = (input.lines('vocab.txt')?.length ?? rows) < rows;
  if (!mayBeCut && !mayLackMarkers) return;
  const { size } = buildTokenizer(files);
  if (mayLackMarkers && rows - size === 2)
    throw corrupt(input.path('added_tokens.json'), 'This file, with the two markers, is missing.');
  if (!mayBeCut || rows - size < Math.min(128, Math.max(rows / 8, rows & -rows))) return;
  if ((await spreadOf(table, size, rows)) > LEARNED_SPREAD * (await spreadOf(table, size >> 1, size))) {
    const problem = `The tokenizer has ${size} tokens, and the model has learned ${rows}: this file is cut off, or added_tokens.json is missing.`;
    throw corrupt(input.path('vocab.txt'), problem);
  }
}
