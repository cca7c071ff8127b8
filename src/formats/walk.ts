// Finds the files under a path, and pairs texts with their annotations.
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { LONGEST_PATH } from './data.js';
import { invalid, notFound } from './faults.js';
import { groupBy, mapPaced, type Pace } from './lists.js';
import { documentOf, isXml, partnerOf } from './standoff/layout.js';
import { asReadError, STANDARD_INPUT } from './stream.js';

/** A file of data, or a text with its Anafora or brat annotations. */
export interface Found {
  file: string;
  /** `absent` where only the document's XML is there. */
  kind: 'file' | 'pipe' | 'absent';
  xmlFiles?: string[] | undefined;
  annFile?: string | undefined;
  /** How many folders below the given path it lies, or undefined if it was itself given. */
  depth?: number | undefined;
}

export interface Listing {
  /** Whether each is known to be a regular file. They are sorted, and none is hidden. */
  names: Map<string, boolean>;
  xmlByDocument: Map<string, string[]>;
}

const HIDDEN = /^(\.|~\$|(Thumbs\.db|desktop\.ini|__MACOSX)$)/i;

const orReadError = <T>(file: string, work: Promise<T>) =>
  work.catch((error: unknown) => {
    throw asReadError(error, file);
  });

async function list(folder: string, pace: Pace): Promise<Listing> {
  const entries = await orReadError(folder, readdir(folder, { withFileTypes: true }));
  const shown = entries.filter(({ name }) => !HIDDEN.test(name)).sort((a, b) => (a.name < b.name ? -1 : 1));
  const names = new Map(await mapPaced(shown, pace, (entry) => [entry.name, entry.isFile()] as const));
  const xmlFiles = await mapPaced([...names.keys()].filter(isXml), pace, (name) => join(folder, name));
  const folderName = basename(resolve(folder));
  return { names, xmlByDocument: groupBy(xmlFiles, (xml) => documentOf(basename(xml), folderName, names)) };
}

function withAnnotations(file: string, { names, xmlByDocument }: Listing, depth?: number): Found {
  const [xmlFiles, ann] = [xmlByDocument.get(basename(file)), partnerOf(basename(file), 'ann', names)];
  return { file, kind: 'file', xmlFiles, annFile: ann && join(dirname(file), ann), depth };
}

async function* walkFolder(folder: string, ancestors: string[], pace: Pace): AsyncGenerator<Found> {
  const [real, depth] = [await orReadError(folder, realpath(folder)), ancestors.length];
  // A link back to a folder above leads only to files that are read anyway.
  if (ancestors.includes(real)) return;
  const listing = await list(folder, pace);
  for (const [name, isFile] of listing.names) {
    await pace();
    const file = join(folder, name);
    const stats = isFile ? undefined : await orReadError(file, stat(file));
    if (stats?.isDirectory()) {
      yield* walkFolder(file, [...ancestors, real], pace);
    } else if (stats && !stats.isFile()) {
      throw invalid('This is not a regular file. Move it out of the folder.', { file });
    } else if (!isXml(name) && !partnerOf(name, 'txt', listing.names)) {
      yield withAnnotations(file, listing, depth);
      listing.xmlByDocument.delete(name);
    }
  }
  for (const [name, xmlFiles] of listing.xmlByDocument)
    yield { file: join(folder, name), kind: 'absent', xmlFiles, depth };
}

function findGiven(path: string, listing: Listing): Found {
  const [folder, { names }] = [dirname(path), listing];
  const text = partnerOf(basename(path), 'txt', names);
  if (!isXml(path)) return withAnnotations(text ? join(folder, text) : path, listing);
  const name = documentOf(basename(path), basename(resolve(folder)), names);
  return { file: join(folder, name), kind: names.has(name) ? 'file' : 'absent', xmlFiles: [path] };
}

async function statGiven(path: string) {
  return stat(path).catch((error: unknown) => {
    // Errors never quote text, and a sentence passed in place of a path is a common slip.
    const isProse = /[\n\0]/.test(path) || (/\s\S+\s/.test(path) && !/[/\\]|\.\w{2,6}$/.test(path));
    if (!isProse && path.length < LONGEST_PATH) throw asReadError(error, path);
    throw notFound('There is no such file or folder. A string is a path; to pass text, put it in an array.');
  });
}

/** A shell pattern gives many files of one folder, so its listing is kept in `parents`. */
export async function walk(path: string, parents: Map<string, Listing>, pace: Pace) {
  const stats = path === STANDARD_INPUT ? undefined : await statGiven(path);
  if (stats?.isDirectory()) return walkFolder(path, [], pace);
  if (!stats?.isFile()) return [{ file: path, kind: 'pipe' } as Found];
  // A file may be readable in a folder that cannot be listed.
  const unlisted = (): Listing => ({ names: new Map(), xmlByDocument: new Map() });
  const listing = parents.get(dirname(path)) ?? (await list(dirname(path), pace).catch(unlisted));
  parents.set(dirname(path), listing);
  return [findGiven(path, listing)];
}
