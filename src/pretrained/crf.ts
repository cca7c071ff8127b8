// A tagger's CRF: ours, in its own file, or one that it was trained with elsewhere.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AcclimateError, messageOf } from '../errors.js';
import { type Architecture, crfParameters } from '../families/index.js';
import type { Config } from './config.js';
import { corrupt } from './faults.js';
import { CRF_FILE } from './manifest.js';
import { readSafetensors, writeSafetensors } from './weights/safetensors.js';
import { readValues, requireTensor, type Tensors } from './weights/tensors.js';
import type { WeightSource } from './types.js';

/** As pytorch-crf and AllenNLP name them. AllenNLP's mask repeats what the tag scheme forbids. */
export const FOREIGN_CRF = /^crf(_layer)?\.(transitions|(start|end)_transitions|_constraint_mask)$/;

/** By the engine's names. */
export type CrfScores = Record<string, Float32Array>;

export async function crfWeights(file: string, architecture: Architecture): Promise<WeightSource[]> {
  const tensors = await readSafetensors(file);
  return crfParameters(architecture).map((parameter) => ({
    name: parameter.name,
    tensor: requireTensor(tensors, parameter),
  }));
}

/**
 * The engine has no end scores, and needs none. A path's steps add up to end[last] − end[first] if each move
 * gains end[to] − end[from], so with end[first] added to the start, every path keeps its score.
 */
export async function foreignCrf(
  config: Config,
  tensors: Tensors,
  tags: number,
): Promise<CrfScores | undefined> {
  const module = [...tensors.byName.keys()].find((name) => FOREIGN_CRF.test(name))?.split('.')[0];
  const read = async (name: 'transitions' | 'start_transitions' | 'end_transitions', shape: number[]) => {
    const stored = `${module ?? 'crf'}.${name}`;
    const isNeeded = module !== undefined && name === 'transitions';
    if (isNeeded || tensors.byName.has(stored)) return readValues(requireTensor(tensors, { stored, shape }));
    const values = config.crf?.[name]?.flat();
    if (!values || values.length === tags ** shape.length) return values;
    throw corrupt(config.file, `"crf_state_dict.${name}" is not for ${tags} labels.`);
  };
  const moves = await read('transitions', [tags, tags]);
  if (!moves) return undefined;
  const none = new Float32Array(tags);
  const start = (await read('start_transitions', [tags])) ?? none;
  const end = (await read('end_transitions', [tags])) ?? none;
  const transitions = Float32Array.from(
    moves,
    (move, at) => move + end[at % tags] - end[Math.floor(at / tags)],
  );
  const opening = Float32Array.from(start, (score, tag) => score + end[tag]);
  if (![transitions, opening].every((scores) => scores.every(Number.isFinite)))
    throw corrupt(module ? tensors.file : config.file, 'The CRF holds NaN or infinite scores.');
  return { 'crf.transitions': transitions, 'crf.start': opening };
}

/** Lends `work` the scores as weights. The engine reads those only from files. */
export async function withCrfWeights<T>(
  scores: CrfScores | undefined,
  architecture: Architecture,
  work: (weights: WeightSource[]) => Promise<T>,
): Promise<T> {
  if (!scores) return work([]);
  const failed = (cause: unknown) => {
    const message = `Could not write a temporary file (${messageOf(cause)}). Set TMPDIR to a folder with room.`;
    throw new AcclimateError('WRITE_FAILED', message, { cause });
  };
  const folder = await mkdtemp(join(tmpdir(), 'acclimate-crf-')).catch(failed);
  try {
    const file = join(folder, CRF_FILE);
    await writeSafetensors(file, crfParameters(architecture), ({ name }) => [scores[name]]).catch(failed);
    return await work(await crfWeights(file, architecture));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
