// A file's format, by its extension or else its first lines.
import { extname } from 'node:path';
import type { InputFormat } from '../../text/document.js';
import { unclear } from '../faults.js';
import { hasMarkers } from '../gold/classes.js';
import { share } from '../lists.js';
import { INPUT_FORMATS, type Reading } from '../options.js';
import { firstLines, GZIP_SUFFIX, type Head, type TextStream } from '../stream.js';
import { columnsOf, hasWords, isInteger, splitColumns, usualWidth } from './columns.js';
import { isDocumentStart, isWebAnno, tokenRows } from './conll-dialect.js';
import { findHeader } from './table-header.js';
import { findLabelColumn, isOtherwiseSeparated } from './table-layout.js';
import { isTokenHeader } from './token-columns.js';

const BY_EXTENSION: [RegExp, InputFormat][] = [
  [/^\.(jsonl|ndjson|jsonlines)$/, 'jsonl'],
  [/^\.(conll(\d*|u)|iob[12]?|bio|bioes|bilou|bmes)$/, 'conll'],
  [/^\.(tsv|tab)$/, 'tsv'],
  [/^\.(csv|psv)$/, 'csv'],
  [/^\.(parquet|parq|pq)$/, 'parquet'],
  [/^\.(md|markdown|rst)$/, 'text'],
];

/** These may well decode as text, and would then be trained on with their markup. */
const OTHER_FORMATS = /^\.(html?|rtf|pdf|docx?|xlsx?|ods|arrow|spacy|tar|tgz|bz2|xz|zst|zip|ya?ml)$/;

type Verdict = 'yes' | 'maybe' | 'no';

function looksLikeConll(head: string[], reading: Reading): Verdict {
  if (head.length > 0 && isWebAnno(head[0])) return 'yes';
  const rows = tokenRows(head).filter((row, index) => index > 0 || !isTokenHeader(row, reading));
  const isPrefixed = (tag: string) => /^[BIESLUM][-_]\p{L}|\p{L}[-_][BI]$/iu.test(tag);
  const isOutside = (tag: string) => /^o$/i.test(tag);
  const tagged = (tags: string[]) =>
    share(tags, (tag) => isOutside(tag) || isPrefixed(tag) || /^[BI]$/.test(tag));
  const width = usualWidth(rows);
  const even = share(rows, (row) => row.length === width) >= 0.8;
  if (head.length > 0 && isDocumentStart(head[0]) && (even || rows.length === 0)) return 'yes';
  // A table of texts may have a class named O.
  const isProse = share(rows, (row) => row.some((cell) => hasWords(cell, 3))) > 0.5;
  const isLong = (column: number) => rows.length >= 20 && column === width - 1;
  const holdsTags = (cells: string[], column: number) =>
    tagged(cells) >= 0.8 && cells.some(isOutside) && (cells.some(isPrefixed) || isLong(column));
  if (even && !isProse && width > 1 && columnsOf(rows).some(holdsTags)) return 'yes';
  const tags = rows.map((row) => (row.length > 1 ? (row.at(-1) ?? '') : ''));
  if (rows.length >= 2 && tagged(tags) > 0.5) return 'maybe';
  // Tags with no prefix: a column of capitals beside words that are not.
  const capitals = share(tags, (tag) => /^\p{Lu}[^\p{Ll}\d]*$/u.test(tag));
  const lowerCase = rows.some(([word]) => /\p{Ll}/u.test(word));
  const isAligned = share(head, (line) => splitColumns(line).length === width) >= 0.8;
  return rows.length >= 3 && isAligned && capitals > 0.6 && lowerCase ? 'maybe' : 'no';
}

function looksLikeTsv(head: string[]): Verdict {
  if (share(head, hasMarkers) >= 0.8) return 'yes';
  const rows = head.filter((line) => line.trim().includes('\t')).map((line) => line.trimEnd().split('\t'));
  if (rows.length < 2) return isOtherwiseSeparated(head) ? 'maybe' : 'no';
  const width = usualWidth(rows);
  const tabular = rows.filter((row) => row.length === width).length / head.length;
  // Text taken from a PDF may have tabs for spaces, in no even columns.
  if (tabular < 0.5) return 'no';
  const column = width === 2 ? findLabelColumn(rows) : undefined;
  if (column !== undefined) {
    const labels = rows.map((row) => (row.at(column === 0 ? 0 : -1) ?? '').trim());
    const polar = labels.every((label) => /^(-?1|0|pos(itive)?|neg(ative)?|neutral)$/i.test(label));
    // A numbered list also has integers beside text, but they seldom repeat.
    const repeated = labels.every(isInteger) && new Set(labels).size <= Math.min(10, labels.length / 4);
    const sentences = share(rows, (row) => row[1 - column].trim().includes(' ')) >= 0.5;
    if (sentences && (polar || repeated)) return tabular >= 0.8 ? 'yes' : 'maybe';
  }
  return tabular >= 0.8 ? 'maybe' : 'no';
}

/** The format of a table whose header names its text. */
async function headedTable(head: Head, lines: string[], reading: Reading): Promise<InputFormat | undefined> {
  // Most files are prose, which this rough split rules out with no parsing.
  const cellsOf = (line: string) => line.replaceAll('"', '').split(reading.separator ?? /[\t,;|]/);
  const rough = lines.slice(0, 10).map(cellsOf);
  if (!rough.some((cells) => cells.length > 1 && findHeader([cells], reading))) return undefined;
  const { findDialect } = await import('./table-dialect.js');
  const { separator, header, width, evenness } = findDialect(head, 'tsv', reading);
  if (!header || width < 2 || evenness < 0.8) return undefined;
  return separator === '\t' ? 'tsv' : 'csv';
}

export async function detectFormat(stream: TextStream, reading: Reading): Promise<InputFormat> {
  const remedy = `Name its format with --input-format (inputFormat): ${INPUT_FORMATS.join(', ')}.`;
  const doubt = (cause: string) => unclear(`${cause} ${remedy}`, { file: stream.file });
  const extension = extname(stream.file.replace(GZIP_SUFFIX, '')).toLowerCase();
  const named = BY_EXTENSION.find(([pattern]) => pattern.test(extension))?.[1];
  if (named && named !== 'tsv') return named;
  if (extension === '.ann') throw doubt('In brat, DOC.ann needs DOC.txt beside it. Is this something else?');
  const advice = 'convert it or leave it out. Is it something else?';
  if (OTHER_FORMATS.test(extension)) throw doubt(`There is no reader for ${extension} files: ${advice}`);
  const head = await stream.peek();
  const lines = firstLines(head).map(({ text }) => text);
  const conll = looksLikeConll(lines, reading);
  // Many CoNLL files are named .tsv.
  if (named) return conll === 'yes' ? 'conll' : named;
  if (extension === '.json' || /^\s*(\[\s*)?\{\s*"/.test(lines.slice(0, 3).join(''))) return 'jsonl';
  if (share(lines, (line) => /^\s*__label__\S|\s__label__\S+\s*$/.test(line)) > 0.5) return 'fasttext';
  if (conll === 'yes') return 'conll';
  const table = await headedTable(head, lines, reading);
  if (table) return table;
  const tsv = looksLikeTsv(lines);
  if (tsv === 'yes') return 'tsv';
  if (conll === 'maybe') throw doubt('This could be CoNLL or plain text.');
  if (tsv === 'maybe') throw doubt('This could be a table or plain text.');
  return 'text';
}
