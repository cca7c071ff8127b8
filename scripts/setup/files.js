import { constants, copyFileSync, linkSync, mkdirSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';

/**
 * Copies by way of another name, so that a program that has the old file loaded keeps it whole.
 * @type {(source: string, target: string) => void}
 */
export function copyOver(source, target) {
  const partial = `${target}.partial`;
  mkdirSync(dirname(target), { recursive: true });
  try {
    copyFileSync(source, partial, constants.COPYFILE_FICLONE);
    renameSync(partial, target);
  } finally {
    rmSync(partial, { force: true });
  }
}

/**
 * A hard link takes no space, and is an ordinary file to whatever copies the folder. There can be none to
 * another file system, or to another user's file.
 * @type {(source: string, target: string) => void}
 */
export function linkOrCopy(source, target) {
  try {
    linkSync(realpathSync(source), target);
  } catch {
    copyOver(source, target);
  }
}
