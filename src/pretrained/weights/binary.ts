import { open } from 'node:fs/promises';
import { AcclimateError } from '../../errors.js';
import { unreadable } from '../faults.js';

/** Up to `length` bytes from `position`, and the size of the whole file. */
export async function readRange(
  file: string,
  position: number,
  length: number,
): Promise<{ bytes: Buffer; size: number }> {
  try {
    const handle = await open(file);
    try {
      const { size } = await handle.stat();
      const buffer = Buffer.alloc(Math.max(0, Math.min(length, size - position)));
      const { bytesRead } = await handle.read(buffer, 0, buffer.length, position);
      return { bytes: buffer.subarray(0, bytesRead), size };
    } finally {
      await handle.close();
    }
  } catch (error) {
    throw unreadable(file, error);
  }
}

/** A weight file's first bytes. A clone made without Git LFS has short text files in place of its weights. */
export async function readStart(file: string, length: number): Promise<{ bytes: Buffer; size: number }> {
  const start = await readRange(file, 0, Math.max(length, 32));
  if (start.bytes.toString('latin1', 0, 32).startsWith('version https://git-lfs')) {
    const message = 'This is a Git LFS pointer, not the weights. Run `git lfs pull` in its folder.';
    throw new AcclimateError('MODEL_CORRUPT', message, { file });
  }
  return start;
}

/** Far more than the list of any supported model's tensors takes. */
export const MAX_HEADER_BYTES = 2 ** 22;
