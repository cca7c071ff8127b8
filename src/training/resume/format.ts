// A checkpoint's index, run.json. docs/storage.md describes the folder, and test/fixtures has one of each version.
import { readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { AcclimateError } from '../../errors.js';
import { writeWhole } from '../../output.js';
import { hashOf } from '../hash.js';
import type { EpochReport } from '../report.js';
import type { StoredSettings } from './inherit.js';

const FORMAT_VERSION = 1;

const START_AGAIN = 'start again with --overwrite (overwrite: true) and no --resume';

export interface ResumeOptions {
  /** A stopped run goes on by itself. This also accepts its finished output, and never replaces a checkpoint. */
  resume?: boolean | undefined;
}

export const resumeShape = { resume: z.boolean().optional() };

/** For a run that has left a checkpoint: if it was stopped on request, says how to go on. */
export function stoppedAtCheckpoint(error: unknown): unknown {
  if (!(error instanceof AcclimateError) || error.code !== 'ABORTED') return error;
  const message = `${error.message} Run the same again to go on from the checkpoint.`;
  return new AcclimateError('ABORTED', message, { cause: error.cause });
}

/** A file of tensors, N.bin. Once the index names it, it never changes. */
export type FileId = number;

/** What a run's result depends on. */
export interface Identity extends StoredSettings {
  /** A hash of each of the model, the data and so on. */
  contents: Record<string, string>;
  /** What may change the rounding, and is not the user's choice. */
  engine: string;
  /** If there were several. */
  ranks?: number;
}

/** How far one call of `fit` has come. */
export interface Tally {
  steps: number;
  /** Of the epoch under way. */
  sums: { loss: number; tokens: number; skipped: number; seconds: number };
  lossSeconds: number;
  microBatchTokens: number;
  epochs: EpochReport[];
  keptEpoch: number;
  bestMerit: number;
  ended: boolean;
  /** Why the judge ended it. */
  fault?: string | undefined;
}

/** A model's trained stages, and its logits on the corpus. */
export interface Snapshot {
  model?: FileId | undefined;
  outputs?: FileId | undefined;
}

export interface FitRecord {
  /** The stage, and the numbers of sequences and of steps. */
  plan: string;
  tally: Tally;
  /** By step: what the method read of the student to make its terms. */
  looks: Record<number, Snapshot>;
  /** Of the kept epoch. */
  best: Snapshot;
  /** Until it ends: the trainer, then each mean teacher. */
  changing: FileId[];
}

export interface Index {
  identity: Identity;
  /** In the order in which the run calls `fit`. */
  fits: Record<number, FitRecord>;
  /** Of passes that were long: the source's outputs on the corpus, and what others found, by name. */
  passes?: { source?: FileId; notes: Record<string, unknown> };
  checksums: Record<FileId, string>;
}

export const hasTrained = ({ fits }: Index) => Object.keys(fits).length > 0;

export function filesOf({ looks, best, changing }: FitRecord): FileId[] {
  const snapshots = [...Object.values(looks), best].flatMap(({ model, outputs }) => [model, outputs]);
  return [...snapshots, ...changing].filter((id) => id !== undefined);
}

export function damaged(file: string, cause?: unknown): AcclimateError {
  const message = `This file of the checkpoint is missing or damaged, so ${START_AGAIN}.`;
  return new AcclimateError('CHECKPOINT_CORRUPT', message, { file, cause });
}

export function writtenLater(file: string): AcclimateError {
  const message = `A later release wrote this checkpoint. Upgrade acclimate, or ${START_AGAIN}.`;
  return new AcclimateError('CHECKPOINT_MISMATCH', message, { file });
}

export function ofAnotherRun(differences: string[], file: string): AcclimateError {
  const message = `This is the checkpoint of another run: ${differences.join('; ')}. Give what that run had, or ${START_AGAIN}.`;
  return new AcclimateError('CHECKPOINT_MISMATCH', message, { file });
}

export const isUnusable = (error: unknown): error is AcclimateError =>
  error instanceof AcclimateError && error.code.startsWith('CHECKPOINT_');

export function writeIndex(file: string, index: Index): Promise<void> {
  const stored = JSON.stringify({ formatVersion: FORMAT_VERSION, checksum: hashOf(index), index });
  return writeWhole(file, { kind: 'file', overwrite: true, staging: dirname(file) }, (temporary) =>
    writeFile(temporary, stored, { flush: true }),
  );
}

/** Undefined if there is none. */
export async function readIndex(file: string): Promise<Index | undefined> {
  let stored;
  try {
    const { formatVersion, checksum, index } = JSON.parse(await readFile(file, 'utf8')) as {
      formatVersion: number;
      checksum: string;
      index: Index;
    };
    if (formatVersion === FORMAT_VERSION && checksum === hashOf(index)) return index;
    stored = formatVersion;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw damaged(file, error);
  }
  if (!(stored > FORMAT_VERSION)) throw damaged(file);
  throw writtenLater(file);
}
