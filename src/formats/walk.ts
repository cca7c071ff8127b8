import type { Stats } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { AcclimateError } from '../errors.js';
import { pacer } from '../pace.js';
import { documentOf, isXml } from './standoff/anafora-layout.js';
import { asReadError, STANDARD_INPUT } from './stream.js';

/** A file of data, or a text with its Anafora or brat annotations. */
export interface Found {
  file: string;
  /** `absent` where only the document's XML is there. */
  kind: 'file' | 'pipe' | 'absent';
  xmlFiles: readonly string[];
  annFile?: string | undefined;
  /** How many folders below the given path it lies, or undefined if it was itself given. */
  depth: number | undefined;
}

interface Listing {
  /** Whether each is known to be a regular file. They are sorted, and none is hidden. */
  names: Map<string, boolean>;
  xmlByDocument: Map<string, string[]>;
  /** The names of brat's pairs, each way. */
  annByText: Map<string, string>;
  textByAnn: Map<string, string>;
}

const NO_FILES: readonly string[] = [];

const isHidden = (name: string) => /^(\.|~\$|(Thumbs\.db|desktop\.ini|__MACOSX)$)/i.test(name);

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

function annOf(file: string, listing: Listing | undefined): string | undefined {
  const name = listing?.annByText.get(basename(file));
  return name && join(dirname(file), name);
}

export const isAnnotated = ({ xmlFiles, annFile }: Found) => xmlFiles.length > 0 || annFile !== undefined;

/** Finds the files under paths, and pairs texts with their annotations. */
export class Walker {
  /** A shell pattern gives many files of one folder, which is listed once. */
  readonly #parents = new Map<string, Listing>();
  readonly #pace: ReturnType<typeof pacer>;

  constructor(signal: AbortSignal | undefined) {
    this.#pace = pacer(signal);
  }

  async *walk(path: string): AsyncGenerator<Found> {
    const stats = path === STANDARD_INPUT ? undefined : await statGiven(path);
    if (stats?.isDirectory()) yield* this.#walkFolder(path, 0, []);
    else if (stats?.isFile()) yield await this.#findGiven(path);
    else yield { file: path, kind: 'pipe', xmlFiles: NO_FILES, depth: undefined };
  }

  async #list(folder: string): Promise<Listing> {
    const entries = await orReadError(folder, readdir(folder, { withFileTypes: true }));
    const names: Listing['names'] = new Map();
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (!isHidden(entry.name)) names.set(entry.name, entry.isFile());
      await this.#pace();
    }
    const listing: Listing = { names, xmlByDocument: new Map(), annByText: new Map(), textByAnn: new Map() };
    const folderName = basename(resolve(folder));
    for (const name of names.keys()) {
      if (isXml(name)) {
        const document = documentOf(name, folderName, names);
        const earlier = listing.xmlByDocument.get(document);
        if (earlier) earlier.push(join(folder, name));
        else listing.xmlByDocument.set(document, [join(folder, name)]);
      } else if (/\.ann$/i.test(name)) {
        const text = ['txt', 'TXT'].map((end) => name.slice(0, -3) + end).find((own) => names.has(own));
        if (text === undefined) continue;
        listing.annByText.set(text, name);
        listing.textByAnn.set(name, text);
      }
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
      const text = listing?.textByAnn.get(basename(path));
      const file = text === undefined ? path : join(folder, text);
      const xmlFiles = listing?.xmlByDocument.get(basename(file)) ?? NO_FILES;
      return { file, kind: 'file', xmlFiles, annFile: annOf(file, listing), depth: undefined };
    }
    const present = listing?.names ?? new Set();
    const name = documentOf(basename(path), basename(resolve(folder)), present);
    const kind = present.has(name) ? 'file' : 'absent';
    return { file: join(folder, name), kind, xmlFiles: [path], depth: undefined };
  }

  async *#walkFolder(folder: string, depth: number, ancestors: string[]): AsyncGenerator<Found> {
    const real = await orReadError(folder, realpath(folder));
    // A link back to a folder above leads only to files that are read anyway.
    if (ancestors.includes(real)) return;
    const listing = await this.#list(folder);
    const { names, xmlByDocument, textByAnn } = listing;
    for (const [name, isFile] of names) {
      await this.#pace();
      const file = join(folder, name);
      const stats = isFile ? undefined : await orReadError(file, stat(file));
      if (stats?.isDirectory()) {
        yield* this.#walkFolder(file, depth + 1, [...ancestors, real]);
      } else if (stats && !stats.isFile()) {
        const message = 'This is not a regular file. Move it out of the folder.';
        throw new AcclimateError('INPUT_INVALID', message, { file });
      } else if (!isXml(name) && !textByAnn.has(name)) {
        const xmlFiles = xmlByDocument.get(name) ?? NO_FILES;
        yield { file, kind: 'file', xmlFiles, annFile: annOf(file, listing), depth };
        xmlByDocument.delete(name);
      }
    }
    for (const [name, xmlFiles] of xmlByDocument)
      yield { file: join(folder, name), kind: 'absent', xmlFiles, depth };
  }
}
