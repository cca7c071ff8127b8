import { stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { unreadable } from './faults.js';

export interface Source {
  /** A hub name, or a folder's base name: never a path. */
  name: string;
  /** The hub's commit. */
  revision?: string | undefined;
}

/** One model's files, in a folder or on the hub. */
export interface ModelFiles {
  /** What errors call the model. */
  place: string;
  source: Source;
  /** The file's absolute path, once it is on this machine; undefined if the model has no such file. */
  find(name: string): Promise<string | undefined>;
  /** Whether a file that was not found may exist all the same, on a hub that was not reached. */
  mayHave?(name: string): Promise<boolean>;
  /** Called when the model has opened: from then on it is the version to use offline. */
  keep?(): Promise<void>;
}

export async function kindOf(path: string): Promise<'file' | 'folder' | undefined> {
  try {
    return (await stat(path)).isDirectory() ? 'folder' : 'file';
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw unreadable(path, error);
  }
}

export async function existingFile(path: string): Promise<string | undefined> {
  return (await kindOf(path)) === 'file' ? path : undefined;
}

export function folderFiles(folder: string): ModelFiles {
  const root = resolve(folder);
  return { place: folder, source: { name: basename(root) }, find: (name) => existingFile(join(root, name)) };
}

export function subfolder(files: ModelFiles, folder: string): ModelFiles {
  const find = (name: string) => files.find(`${folder}/${name}`);
  return { place: join(files.place, folder), source: files.source, find };
}
