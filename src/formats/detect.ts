import { extname } from 'node:path';
import { AcclimateError } from '../errors.js';
import type { InputFormat } from '../text/document.js';
import { isDocumentStart, tokenRows, usualWidth } from './conll-lines.js';
import { readHead } from './decode.js';
import {
  findLabelColumn,
  hasTarget,
  isInteger,
  isOtherwiseSeparated,
  namedLayout,
  splitCells,
} from './tsv-layout.js';
import { INPUT_FORMATS } from './types.js';

const BY_EXTENSION: [RegExp, InputFormat][] = [
  [/^\.(jsonl|ndjson|jsonlines)$/, 'jsonl'],
  [/^\.(conll\d*|iob[12]?|bio|bioes|bilou|bmes)$/, 'conll'],
  [/^\.(tsv|tab)$/, 'tsv'],
  [/^\.(md|markdown|rst)$/, 'text'],
];

/** These may well decode as text, and would then be trained on with their markup. */
const OTHER_FORMATS = /^\.(csv|conllu|ann|html?|rtf|pdf|docx?|xlsx?|parquet|gz|zip|ya?ml)$/;

type Verdict = 'yes' | 'maybe' | 'no';

const share = <T>(items: T[], test: (item: T) => boolean) => items.filter(test).length / items.length;

function looksLikeConll(head: string[]): Verdict {
  const rows = tokenRows(head);
  const tags = rows.map((row) => (row.length > 1 ? (row.at(-1) ?? '') : ''));
  const isPrefixed = (tag: string) => /^[BIESLUM][-_]\p{L}/iu.test(tag);
  const isOutside = (tag: string) => /^o$/i.test(tag);
  const tagged = share(tags, (tag) => isOutside(tag) || isPrefixed(tag) || /^[BI]$/.test(tag));
  const width = usualWidth(rows);
  const even = share(rows, (row) => row.length === width) >= 0.8;
  if (head.length > 0 && isDocumentStart(head[0]) && (even || rows.length === 0)) return 'yes';
  if (even && tagged >= 0.8 && tags.some(isOutside) && (tags.some(isPrefixed) || rows.length >= 20))
    return 'yes';
  if (rows.length >= 2 && tagged > 0.5) return 'maybe';
  // Tags with no prefix: a column of capitals beside words that are not.
  const capitals = share(tags, (tag) => /^\p{Lu}[^\p{Ll}\d]*$/u.test(tag));
  const lowerCase = rows.some(([word]) => /\p{Ll}/u.test(word));
  return rows.length >= 3 && even && capitals > 0.6 && lowerCase ? 'maybe' : 'no';
}

function looksLikeTsv(head: string[]): Verdict {
  if (share(head, hasTarget) >= 0.8) return 'yes';
  const rows = head.filter((line) => line.trim().includes('\t')).map(splitCells);
  if (rows.length < 2) return isOtherwiseSeparated(head) ? 'maybe' : 'no';
  if (namedLayout(rows[0])?.text !== undefined) return 'yes';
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

function unclear(file: string, cause: string): AcclimateError {
  const message = `${cause} Name its format with --input-format (inputFormat): ${INPUT_FORMATS.join(', ')}.`;
  return new AcclimateError('FORMAT_UNCLEAR', message, { file });
}

/** A pipe can be read only once, so its name alone must tell its format. */
export async function detectFormat(
  file: string,
  isPipe: boolean,
  signal?: AbortSignal,
): Promise<InputFormat> {
  const extension = extname(file).toLowerCase();
  const named = BY_EXTENSION.find(([pattern]) => pattern.test(extension))?.[1];
  if (named && (named !== 'tsv' || isPipe)) return named;
  if (isPipe) throw unclear(file, 'This is not a regular file, so its contents cannot be inspected.');
  const head = await readHead(file, signal);
  const conll = looksLikeConll(head);
  // Many CoNLL files are named .tsv.
  if (named) return conll === 'yes' ? 'conll' : named;
  if (OTHER_FORMATS.test(extension)) {
    throw unclear(
      file,
      `There is no reader for ${extension} files: convert it or leave it out. Is it something else?`,
    );
  }
  if (extension === '.json' || /^\s*(\[\s*)?\{\s*"/.test(head.slice(0, 3).join(''))) return 'jsonl';
  if (conll === 'yes') return 'conll';
  const tsv = looksLikeTsv(head);
  if (tsv === 'yes') return 'tsv';
  if (conll === 'maybe') throw unclear(file, 'This could be CoNLL or plain text.');
  if (tsv === 'maybe') throw unclear(file, 'This could be a table or plain text.');
  return 'text';
}
