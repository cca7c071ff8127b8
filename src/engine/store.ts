// The budgets under which a run keeps all that grows with its corpus. native/store/store.h spends them.
import { statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { z } from 'zod';
import type { Handle } from './commands.js';
import type { EngineScope } from './scope.js';

/** Bytes, or an amount with a unit, such as `512MB` or `20 GiB`. */
export type Size = number | string;

export interface BudgetOptions {
  /** For the corpus's tokens, logits, targets and frozen features. The model and its training come on top. */
  memory?: Size | undefined;
  /** For what exceeds that, in the folder for temporary files. By default, half of its free space. */
  disk?: Size | undefined;
}

const MEBIBYTE = 2 ** 20;
const SIZE = /^\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?\s*$/i;

function bytesOf(size: Size): number {
  if (typeof size === 'number') return size;
  const [, amount, unit = ''] = SIZE.exec(size) ?? [];
  return Number(amount) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(unit.toLowerCase());
}

/** A bare 512 would more likely mean megabytes than bytes. */
const sizeSchema = z
  .custom<Size>(
    (size) =>
      (typeof size === 'number' || typeof size === 'string') &&
      (bytesOf(size) === 0 || bytesOf(size) >= MEBIBYTE),
    'expected 0, or at least 1 MB, in bytes or with a unit, as in "512MB" or "20GB"',
  )
  .optional();

export const budgetShape = { memory: sizeSchema, disk: sizeSchema };

const TABLES = { share: 1 / 4, defaultBytes: 256 * MEBIBYTE };

/** `sharers` is the number of processes that spill to this machine's disk. */
export async function openStore(
  scope: EngineScope,
  { memory, disk }: BudgetOptions,
  sharers: number,
): Promise<Handle<'store'>> {
  const folder = tmpdir();
  const bounded = (size: Size) => Math.min(bytesOf(size), Number.MAX_SAFE_INTEGER);
  // A folder that cannot be used is reported if it is ever needed.
  const free = await statfs(folder).then(
    ({ bavail, bsize }) => bavail * bsize,
    () => Infinity,
  );
  const bytes = memory === undefined ? undefined : bounded(memory);
  return scope.make('createStore', {
    tableBytes: bytes === undefined ? TABLES.defaultBytes : TABLES.share * bytes,
    featureBytes: bytes && (1 - TABLES.share) * bytes,
    diskBytes: bounded(disk ?? free / 2 / sharers),
    strict: bytes !== undefined,
    folder,
  });
}
