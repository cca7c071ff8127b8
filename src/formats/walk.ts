import type { Stats } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { AcclimateError } from '../errors.js';
import { documentOf, isXml } from './anafora-layout.js';
import { pacer } from './pace.js';
import { asReadError } from './stream.js';

/** A file of data, or an Anafora document with its XML. */
export interface Found {
  file: string;
  /** `absent` where only the document's XML is there. */
  kind: 'file' | 'pipe' | 'absent';
  xmlFiles: string[];
  /** How many folders below the given path it lies, or undefined if it was itself given. */
  depth: number | undefined;
}

interface Listing {
  /** Sorted, and with no hidden files. */
  names: string[];
  present: Set<string>;
  xmlByDocument: Map<string, string[]>;
}

const isHidden = (name: string) => /^(\.|(Thumbs\.db|desktop\.ini|__MACOSX)$)/i.test(name);

function orReadError<T>(file: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw asReadError(error, file);
  });
}

async function statGiven(path: string): Promise<Stats> {
  try {
    return await orReadError(path, stat(path));
  } catch (error) {
    // Errors never quote text, and a sentence passed in place of a path is a common slip.
    const isProse = /[\n\0]/.test(path) || (/\s\S+\s/.test(path) && !/[/\\]|\.\w{2,6}$/.test(path));
    if (!isProse && path.length < 1000) throw error;
    const message = 'There is no such file or folder. A string is a path; to pass text, put it in an array.';
    throw new AcclimateError('INPUT_NOT_FOUND', message);
  }
}

/** Finds the files under paths, and pairs Anafora texts with their XML. */
export class Walker {
  /** A shell pattern gives many files of one folder, which is listed once. */
  readonly #parents = new Map<string, Listing>();
  readonly #pace: ReturnType<typeof pacer>;

  constructor(signal: AbortSignal | undefined) {
    this.#pace = pacer(signal);
  }

  async *walk(path: string): AsyncGenerator<Found> {
    const stats = await statGiven(path);
    if (stats.isDirectory()) yield* this.#walkFolder(path, 0, []);
    else if (stats.isFile()) yield await this.#findGiven(path);
    else yield { file: path, kind: 'pipe', xmlFiles: [], depth: undefined };
  }

  async #list(folder: string): Promise<Listing> {
    const listing: Listing = { names: [], present: new Set(), xmlByDocument: new Map() };
    for (const name of (await orReadError(folder, readdir(folder))).sort()) {
      if (isHidden(name)) continue;
      listing.names.push(name);
      listing.present.add(name);
      await this.#pace();
    }
    const folderName = basename(resolve(folder));
    for (const name of listing.names.filter(isXml)) {
      const document = documentOf(name, folderName, listing.present);
      listing.xmlByDocument.set(document, [
        ...(listing.xmlByDocument.get(document) ?? []),
        join(folder, name),
      ]);
      await this.#pace();
    }
    return listing;
  }

  async #findGiven(path: string): Promise<Found> {
    const folder = dirname(path);
    // A file may be readable in a folder that cannot be listed.
    const listing = this.#parents.get(folder) ?? (await this.#list(folder).catch(() => undefined));
    if (listing) this.#parents.set(folder, listing);
    if (!isXml(path)) {
      const xmlFiles = listing?.xmlByDocument.get(basename(path)) ?? [];
      return { file: path, kind: 'file', xmlFiles, depth: undefined };
    }
    const present = listing?.present ?? new Set();
    const name = documentOf(basename(path), basename(resolve(folder)), present);
    const kind = present.has(name) ? 'file' : 'absent';
    return { file: join(folder, name), kind, xmlFiles: [path], depth: undefined };
  }

  async *#walkFolder(folder: string, depth: number, ancestors: string[]): AsyncGenerator<Found> {
    const real = await orReadError(folder, realpath(folder));
    // A link back to a folder above leads only to files that are read anyway.
    if (ancestors.includes(real)) return;
    const { names, xmlByDocument } = await this.#list(folder);
    for (const name of names) {
      await this.#pace();
      const file = join(folder, name);
      const stats = await orReadError(file, stat(file));
      if (stats.isDirectory()) {
        yield* this.#walkFolder(file, depth + 1, [...ancestors, real]);
      } else if (!stats.isFile()) {
        throw new AcclimateError('INPUT_INVALID', 'This is not a regular file. Move it out of the folder.', {
          file,
        });
      } else if (!isXml(name)) {
        yield { file, kind: 'file', xmlFiles: xmlByDocument.get(name) ?? [], depth };
        xmlByDocument.delete(name);
      }
    }
    for (const [name, xmlFiles] of xmlByDocument)
      yield { file: join(folder, name), kind: 'absent', xmlFiles, depth };
  }
}
