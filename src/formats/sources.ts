import { basename, dirname, resolve, sep } from 'node:path';
import { AcclimateError, type Warn } from '../errors.js';
import { pacer } from '../pace.js';
import type { InputFormat } from '../text/document.js';
import { expandPattern } from './globs.js';
import { detectFormat } from './guess/format.js';
import { STANDARD_INPUT, TextStream } from './stream.js';
import type { ColumnOptions } from './types.js';
import { type Found, isAnnotated, Walker } from './walk.js';

/** Held for every file while all are read, so it has no more than it must. */
interface Listed extends Found {
  format: InputFormat;
  /** The index of the path that led to it. */
  path: number;
}

export interface Source extends Listed {
  /** The file's part of its documents' ids: unique in a call, and free of how the path was spelled. */
  name: string;
  stream: TextStream;
}

interface SourceOptions extends ColumnOptions {
  format?: InputFormat | undefined;
  /** Used only for a file whose own format is unclear. */
  fallbackFormat?: InputFormat | undefined;
  signal?: AbortSignal | undefined;
  warn: Warn;
}

const PAPERWORK =
  /^(readme|licen[cs]e|copying|notice|citation|changelog)([-_][\w-]+)?(\.(txt|md|rst|cff))?$|\.licen[cs]e$/i;

/** What brat, Spark and Hugging Face's `datasets` keep beside the data. */
const TOOL_FILES = /^((annotation|visual|tools|kb_shortcuts)\.conf|_SUCCESS|dataset_infos?\.json)$/;

const isInOwnFolder = (file: string) => basename(file) === basename(dirname(resolve(file)));

async function formatOf(
  found: Found,
  pipe: TextStream | undefined,
  options: SourceOptions,
): Promise<InputFormat> {
  const { format, fallbackFormat, signal } = options;
  if (format) return format;
  if (found.xmlFiles.length > 0) return 'anafora';
  if (found.annFile !== undefined) return 'brat';
  const stream = pipe ?? new TextStream(found.file, signal);
  try {
    return await detectFormat(stream, options);
  } catch (error) {
    // A file in a folder of its own name is an Anafora text, whatever tables it holds.
    const fallback = isInOwnFolder(found.file) ? 'text' : fallbackFormat;
    if (fallback && error instanceof AcclimateError && error.code === 'FORMAT_UNCLEAR') return fallback;
    throw error;
  } finally {
    if (!pipe) await stream.close();
  }
}

/** The last parts of the path: those below the given folder, and `extra` more. */
function nameOf({ file, depth }: Found, extra: number): string {
  if (file === STANDARD_INPUT && extra === 0) return 'stdin';
  const parts = resolve(file).split(sep).slice(1);
  return parts.slice(-(Math.max(1 + (depth ?? 0), isInOwnFolder(file) ? 2 : 1) + extra)).join('/');
}

/** For each path, how many parent folders its files' names take in, so that no two files have one name. */
async function extraFolders(listed: Listed[], paths: number, signal: AbortSignal | undefined) {
  const extras = new Uint16Array(paths);
  // Under one path, names are relative paths, unless one has taken in the given folder's own name.
  if (paths === 1 && !listed.some(({ file, depth }) => depth === 0 && isInOwnFolder(file))) return extras;
  const pace = pacer(signal);
  for (let earlierLength = 0; ;) {
    const owners = new Map<string, number>();
    const clashing = new Set<number>();
    let length = 0;
    for (const each of listed) {
      const name = nameOf(each, extras[each.path]);
      const owner = owners.get(name);
      if (owner !== undefined) clashing.add(owner).add(each.path);
      owners.set(name, each.path);
      length += name.length;
      await pace();
    }
    // Names stop growing at the root, and may still clash there if they are on two drives.
    if (clashing.size === 0 || length === earlierLength) return extras;
    earlierLength = length;
    for (const path of clashing) extras[path]++;
  }
}

async function listFiles(paths: string[], pipes: Map<string, TextStream>, options: SourceOptions) {
  const { signal, warn } = options;
  const walker = new Walker(signal);
  // One path gives no file twice.
  const seen = paths.length > 1 ? new Set<string>() : undefined;
  const listed: Listed[] = [];
  for (const [index, path] of paths.entries()) {
    const start = listed.length;
    const paperwork = new Set<Listed>();
    let [files, repeats, onlyText] = [0, 0, true];
    for await (const found of walker.walk(path)) {
      const { file, kind, xmlFiles, annFile, depth } = found;
      files++;
      if (seen?.has(resolve(file))) {
        // A shell pattern gives a document twice: as its text and as its annotations.
        if (!isAnnotated(found) || depth !== undefined) repeats++;
        continue;
      }
      seen?.add(resolve(file));
      if (depth !== undefined && TOOL_FILES.test(basename(file))) continue;
      if (kind === 'pipe') pipes.set(file, new TextStream(file, signal));
      const isPaperwork = depth !== undefined && !isAnnotated(found) && PAPERWORK.test(basename(file));
      const format = isPaperwork ? 'text' : await formatOf(found, pipes.get(file), options);
      const each = { file, kind, xmlFiles, annFile, depth, format, path: index };
      onlyText &&= format === 'text';
      if (isPaperwork) paperwork.add(each);
      listed.push(each);
    }
    if (paperwork.size === listed.length - start) {
      for (const each of paperwork) each.format = options.format ?? each.format;
    } else if (paperwork.size > 0 && !onlyText) {
      const names = [...paperwork].slice(0, 5).map((each) => nameOf(each, 0));
      const more = paperwork.size > names.length ? ` and ${paperwork.size - names.length} more` : '';
      const remedy = 'To read such a file, give its own path.';
      warn(`${path}: Left out ${names.join(', ')}${more}, as notes on the data. ${remedy}`);
      for (const each of listed.splice(start)) if (!paperwork.has(each)) listed.push(each);
      for (const { file } of paperwork) seen?.delete(resolve(file));
    }
    if (files === 0) warn(`${path}: This folder holds no files to read.`);
    if (repeats > 0) warn(`${path}: ${repeats} file(s) were given more than once, and are read once.`);
  }
  return listed;
}

/** Every format is settled, and `check` has seen them all, first: so a stray file stops a run at its start. */
export async function* openSources(
  given: readonly string[],
  options: SourceOptions,
  check: (listed: readonly Listed[]) => void,
): AsyncGenerator<Source> {
  // A pipe can be read only once, so it stays open from when its format is told.
  const pipes = new Map<string, TextStream>();
  try {
    const paths = (await Promise.all(given.map(expandPattern))).flat();
    const listed = await listFiles(paths, pipes, options);
    const extras = await extraFolders(listed, paths.length, options.signal);
    check(listed);
    for (const each of listed) {
      const stream = pipes.get(each.file) ?? new TextStream(each.file, options.signal);
      yield { ...each, name: nameOf(each, extras[each.path]), stream };
    }
  } finally {
    for (const pipe of pipes.values()) await pipe.close();
  }
}
