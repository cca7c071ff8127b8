// From paths to the files to read, each with its format and its name.
import { basename, dirname, resolve, sep } from 'node:path';
import { AcclimateError } from '../errors.js';
import type { InputFormat } from '../text/document.js';
import { expandPattern } from './data.js';
import { invalid, unclear } from './faults.js';
import { detectFormat } from './guess/format.js';
import { mapPaced } from './lists.js';
import type { Reading } from './options.js';
import { isStandoff } from './standoff/layout.js';
import { STANDARD_INPUT, TextStream } from './stream.js';
import { type Found, type Listing, walk } from './walk.js';

/** Held for every file while all are read, so it has no more than it must. `path` is the given one's index. */
type Listed = Found & { format: InputFormat; path: number };

/** `name` is the file's part of its documents' ids: unique in a call, and free of how the path was spelled. */
export type Source = Listed & { name: string; stream: TextStream; isLast: boolean };

const PAPERWORK =
  /^(readme|licen[cs]e|copying|notice|citation|changelog)([-_][\w-]+)?(\.(txt|md|rst|cff))?$|\.licen[cs]e$/i;

/** What brat, Spark and Hugging Face's `datasets` keep beside the data. */
const TOOL_FILES = /^((annotation|visual|tools|kb_shortcuts)\.conf|_SUCCESS|dataset_infos?\.json)$/;

const isInOwnFolder = (file: string) => basename(file) === basename(dirname(resolve(file)));

/** The call's format is meant for the gold. For predictions, it serves only where their own is unclear. */
const namedFormat = ({ format, predicted }: Reading) => (predicted ? undefined : format);

async function formatOf({ file, xmlFiles, annFile }: Found, pipe: TextStream | undefined, reading: Reading) {
  const known = namedFormat(reading) ?? (xmlFiles ? 'anafora' : annFile ? 'brat' : undefined);
  if (known) return known;
  const stream = pipe ?? new TextStream(file, reading.signal);
  try {
    return await detectFormat(stream, reading);
  } catch (error) {
    // A file in a folder of its own name is an Anafora text, whatever tables it holds.
    const fallback = isInOwnFolder(file) ? 'text' : reading.format;
    if (fallback && error instanceof AcclimateError && error.code === 'FORMAT_UNCLEAR') return fallback;
    throw error;
  } finally {
    if (!pipe) await stream.close();
  }
}

/** The last parts of the path: those below the given folder, and `extra` more. */
function nameOf({ file, depth = 0 }: Found, extra: number): string {
  if (file === STANDARD_INPUT && extra === 0) return 'stdin';
  const parts = resolve(file).split(sep).slice(1);
  return parts.slice(-(Math.max(1 + depth, isInOwnFolder(file) ? 2 : 1) + extra)).join('/');
}

/** For each path, how many parent folders its files' names take in, so that no two files have one name. */
async function extraFolders(listed: Listed[], paths: number, { pace }: Reading) {
  const extras = new Uint16Array(paths);
  // Under one path, names are relative paths, unless one has taken in the given folder's own name.
  if (paths === 1 && !listed.some(({ file, depth }) => depth === 0 && isInOwnFolder(file))) return extras;
  for (let earlier: string[] = []; ;) {
    const [owners, clashing] = [new Map<string, number>(), new Set<number>()];
    const names = await mapPaced(listed, pace, (each) => {
      const name = nameOf(each, extras[each.path]);
      const owner = owners.get(name);
      if (owner !== undefined) clashing.add(owner).add(each.path);
      owners.set(name, each.path);
      return name;
    });
    // Names stop growing at the root, and may still clash there if they are on two drives.
    if (clashing.size === 0 || names.every((name, index) => name === earlier[index])) return extras;
    earlier = names;
    for (const path of clashing) extras[path]++;
  }
}

async function listFiles(paths: string[], pipes: Map<string, TextStream>, reading: Reading) {
  const [parents, seen, listed] = [new Map<string, Listing>(), new Set<string>(), [] as Listed[][]];
  for (const [index, path] of paths.entries()) {
    const [own, paperwork] = [[] as Listed[], new Set<Listed>()];
    let [files, repeats] = [0, 0];
    for await (const found of await walk(path, parents, reading.pace)) {
      const { file, kind, xmlFiles, annFile, depth } = found;
      const [isGiven, isAnnotated] = [depth === undefined, Boolean(xmlFiles ?? annFile)];
      files++;
      // A shell pattern gives a document twice: as its text and as its annotations.
      if (seen.has(resolve(file)) && !(isGiven && isAnnotated)) repeats++;
      if (seen.has(resolve(file)) || (!isGiven && TOOL_FILES.test(basename(file)))) continue;
      // One path gives no file twice.
      if (paths.length > 1) seen.add(resolve(file));
      if (kind === 'pipe') pipes.set(file, new TextStream(file, reading.signal));
      const isPaperwork = !isGiven && !isAnnotated && PAPERWORK.test(basename(file));
      const format = isPaperwork ? 'text' : await formatOf(found, pipes.get(file), reading);
      own.push({ file, kind, xmlFiles, annFile, depth, format, path: index });
      if (isPaperwork) paperwork.add(own[own.length - 1]);
    }
    const leavesOut = paperwork.size > 0 && own.some(({ format }) => format !== 'text');
    listed.push(leavesOut ? own.filter((each) => !paperwork.has(each)) : own);
    for (const each of paperwork) {
      if (leavesOut) seen.delete(resolve(each.file));
      else each.format = namedFormat(reading) ?? 'text';
    }
    const warn = (message: string) => reading.warn(`${path}: ${message}`);
    const names = [...paperwork].slice(0, 5).map((each) => nameOf(each, 0));
    const left = names.join(', ') + (paperwork.size > 5 ? ` and ${paperwork.size - 5} more` : '');
    if (leavesOut) warn(`Left out ${left}, as notes on the data. To read such a file, give its own path.`);
    if (files === 0) warn('This folder holds no files to read.');
    if (repeats > 0) warn(`${repeats} file(s) were given more than once, and are read once.`);
  }
  return listed.flat();
}

const ORPHAN =
  'This XML file has no text beside it. In Anafora, DOC.TimeNorm.gold.completed.xml needs the text file DOC. ' +
  'To read XML as plain text, use --input-format text.';
const NO_PREDICTIONS =
  'This is plain text, which holds no predictions. ' +
  'Give JSON Lines, CSV, CoNLL, a brat or Anafora folder, or a .tsv file with a label on each line.';

function withoutStrays(listed: Listed[], { predicted, format }: Reading): Listed[] {
  const orphan = listed.find(({ kind }) => kind === 'absent');
  if (orphan && !predicted && format !== 'text') throw unclear(ORPHAN, { file: orphan.xmlFiles?.[0] });
  const text = listed.find((each) => each.format === 'text' || each.format === 'lines');
  if (!predicted || !text) return listed;
  // In an Anafora or brat folder, a text alone is a document with no prediction, which scoring reports.
  if (!listed.some(isStandoff)) throw invalid(NO_PREDICTIONS, text);
  return listed.filter((each) => each.format !== 'text' && each.format !== 'lines');
}

/** Every format is settled first, so that a stray file stops a run at its start. */
export async function* openSources(given: readonly string[], reading: Reading): AsyncGenerator<Source> {
  // A pipe can be read only once, so it stays open from when its format is told.
  const pipes = new Map<string, TextStream>();
  let stream: TextStream | undefined;
  try {
    const paths = (await Promise.all(given.map(expandPattern))).flat();
    const listed = await listFiles(paths, pipes, reading);
    const extras = await extraFolders(listed, paths.length, reading);
    for (const each of withoutStrays(listed, reading)) {
      stream = pipes.get(each.file) ?? new TextStream(each.file, reading.signal);
      yield { ...each, name: nameOf(each, extras[each.path]), stream, isLast: each === listed.at(-1) };
    }
  } finally {
    for (const open of [stream, ...pipes.values()]) await open?.close();
  }
}
