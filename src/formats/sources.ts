import { basename, dirname, resolve, sep } from 'node:path';
import { AcclimateError } from '../errors.js';
import type { InputFormat } from '../text/document.js';
import { detectFormat } from './detect.js';
import { expandPattern } from './globs.js';
import { pacer } from './pace.js';
import { STANDARD_INPUT, TextStream } from './stream.js';
import type { ColumnOptions, Warn } from './types.js';
import { type Found, isAnnotated, Walker } from './walk.js';

export interface Source extends Found {
  format: InputFormat;
  /** The file's part of its documents' ids: unique in a call, and free of how the path was spelled. */
  name: string;
  stream: TextStream;
}

export interface SourceOptions extends ColumnOptions {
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

async function formatOf(found: Source, options: SourceOptions): Promise<InputFormat> {
  const { format, fallbackFormat, signal } = options;
  if (format) return format;
  if (found.xmlFiles.length > 0) return 'anafora';
  if (found.annFile !== undefined) return 'brat';
  // A pipe can be read only once, so it stays open. Files do not, since there may be very many.
  const stream = found.kind === 'pipe' ? found.stream : new TextStream(found.file, signal);
  try {
    return await detectFormat(stream, options);
  } catch (error) {
    // A file in a folder of its own name is an Anafora text, whatever tables it holds.
    const fallback = isInOwnFolder(found.file) ? 'text' : fallbackFormat;
    if (fallback && error instanceof AcclimateError && error.code === 'FORMAT_UNCLEAR') return fallback;
    throw error;
  } finally {
    if (stream !== found.stream) await stream.close();
  }
}

/** The last parts of the path: those below the given folder, and `extra` more. */
function nameOf({ file, depth }: Found, extra: number): string {
  if (file === STANDARD_INPUT && extra === 0) return 'stdin';
  const parts = resolve(file).split(sep).slice(1);
  return parts.slice(-(Math.max(1 + (depth ?? 0), isInOwnFolder(file) ? 2 : 1) + extra)).join('/');
}

/** Where two paths give one name, both take in parent folders until they differ. */
async function nameUniquely(groups: Source[][], signal: AbortSignal | undefined): Promise<void> {
  const pace = pacer(signal);
  const extras = groups.map(() => 0);
  for (let changed = true; changed;) {
    const owners = new Map<string, number>();
    const clashing = new Set<number>();
    changed = false;
    for (const [index, group] of groups.entries()) {
      for (const source of group) {
        const name = nameOf(source, extras[index]);
        changed ||= name !== source.name;
        source.name = name;
        const owner = owners.get(name);
        if (owner !== undefined) clashing.add(owner).add(index);
        owners.set(name, index);
        await pace();
      }
    }
    if (clashing.size === 0) return;
    for (const index of clashing) extras[index]++;
  }
}

async function findSources(
  paths: readonly string[],
  options: SourceOptions,
  pipes: TextStream[],
): Promise<Source[]> {
  const { signal, warn } = options;
  const walker = new Walker(signal);
  const seen = new Set<string>();
  const groups: Source[][] = [];
  for (const path of (await Promise.all(paths.map(expandPattern))).flat()) {
    let group: Source[] = [];
    let files = 0;
    let repeats = 0;
    const paperwork = new Set<Source>();
    for await (const found of walker.walk(path)) {
      files++;
      if (seen.has(resolve(found.file))) {
        // A shell pattern gives a document twice: as its text and as its annotations.
        if (!isAnnotated(found) || found.depth !== undefined) repeats++;
        continue;
      }
      seen.add(resolve(found.file));
      if (found.depth !== undefined && TOOL_FILES.test(basename(found.file))) continue;
      const isPaperwork =
        found.depth !== undefined && !isAnnotated(found) && PAPERWORK.test(basename(found.file));
      const source: Source = {
        ...found,
        name: '',
        format: 'text',
        stream: new TextStream(found.file, signal),
      };
      if (found.kind === 'pipe') pipes.push(source.stream);
      if (isPaperwork) paperwork.add(source);
      else source.format = await formatOf(source, options);
      group.push(source);
    }
    if (paperwork.size > 0 && group.some(({ format }) => format !== 'text')) {
      const names = [...paperwork].slice(0, 5).map((source) => nameOf(source, 0));
      const more = paperwork.size > names.length ? ` and ${paperwork.size - names.length} more` : '';
      warn(
        `${path}: Left out ${names.join(', ')}${more}, as notes on the data. To read such a file, ` +
          `give its own path.`,
      );
      group = group.filter((source) => !paperwork.has(source));
      for (const { file } of paperwork) seen.delete(resolve(file));
    }
    if (files === 0) warn(`${path}: This folder holds no files to read.`);
    if (repeats > 0) warn(`${path}: ${repeats} file(s) were given more than once, and are read once.`);
    groups.push(group);
  }
  await nameUniquely(groups, signal);
  return groups.flat();
}

/** Every file's format is settled before `read` starts, so that a stray file stops a run at its start. */
export async function* withSources<T>(
  paths: readonly string[],
  options: SourceOptions,
  read: (sources: Source[]) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const pipes: TextStream[] = [];
  try {
    yield* read(await findSources(paths, options, pipes));
  } finally {
    for (const pipe of pipes) await pipe.close();
  }
}
