// Which line ends divide a text, and which only wrap it. The text's own lines tell.
import { HYPHENATION, isAt, UNSPACED } from './patterns.js';

/** In columns. No text is wrapped at more. */
const WIDEST = 200;
/** A narrower line may as well be an item of a list. */
const NARROWEST = 30;
/** Shares of the width from which a line is full: in typeset text, and where a person chose the line's end. */
const FULL = { typeset: 0.85, typed: 0.7 };
/** Lines are judged at least so many together, and at most twice as many. */
const LINES_AT_ONCE = 100;

/** With its indentation, and without white space at its end. */
const LINE = /(?<![^\r\n\v\u2028\u2029])[^\S\r\n\v\u2028\u2029]*(\S(?:[^\r\n\v\u2028\u2029]*\S)?)/g;
const ONE_BREAK = /[^\S\r\n]*(?:(?:\r\n?|\n)[^\S\r\n]*)?\S/y;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu;
const FIRST_WORD = new RegExp(`^(?:[${UNSPACED}]|\\S*)`, 'u');
const BROKEN_WORD = new RegExp(`(?<=[\\p{L}\\p{M}])${HYPHENATION}\\p{L}`, 'uy');
const LIST_ITEM = /^(?:[•◦▪‣·]|[-*]\s|\d{1,2}[.)]\s)/;
const STARTS_IN_LOWER_CASE = /^[\s>"'“‘([]*\p{Ll}/u;

/** Where a line's closing punctuation ends sentences. */
export type MarkEnds = (line: string) => Iterable<number>;

/** A line that is not blank. */
interface Line {
  end: number;
  columns: number;
  firstWord: number;
  start: 'lower case' | 'list item' | 'other';
  last: string;
  /** It has no lower-case letter, or else has a word after its first that starts with one. */
  caseless: boolean;
  prose: boolean;
  /** Whether a sentence ends at its end, and whether one does before that. */
  closed: boolean;
  divided: boolean;
  hyphenated: boolean;
  /** The line below, if its paragraph has one. */
  below: Line | undefined;
}

type Followed = Line & { below: Line };

function* linesOf(text: string, markEnds: MarkEnds): Generator<Line> {
  let above: Line | undefined;
  for (const { 0: indented, 1: whole, index } of text.matchAll(LINE)) {
    const end = index + indented.length;
    const [own, tail] = [whole.slice(0, WIDEST), whole.slice(-WIDEST)];
    const marks = [...markEnds(tail)];
    const line: Line = {
      end,
      columns: indented.length + (own.match(WIDE)?.length ?? 0),
      firstWord: FIRST_WORD.exec(own)?.[0].length ?? 0,
      start: LIST_ITEM.test(own) ? 'list item' : STARTS_IN_LOWER_CASE.test(own) ? 'lower case' : 'other',
      last: text[end - 1],
      caseless: !/\p{Ll}/u.test(own),
      prose: /\s\p{Ll}/u.test(own),
      closed: marks.includes(tail.length),
      divided: marks.some((mark) => mark < tail.length),
      hyphenated: isAt(BROKEN_WORD, text, end - 1),
      below: undefined,
    };
    if (above && isAt(ONE_BREAK, text, above.end)) above.below = line;
    if (above) yield above;
    above = line;
  }
  if (above) yield above;
}

const mayWrap = (line: Line): line is Followed =>
  line.below !== undefined && line.columns <= WIDEST && line.below.start !== 'list item';
const goesOn = ({ below, hyphenated }: Followed) => hyphenated || below.start === 'lower case';
const isCaseless = ({ caseless, below }: Followed) => caseless && below.caseless;

/** Whether the next word would have taken a line past a share of the width. In a narrow text, it must also be prose. */
function isFull({ columns, prose, below }: Line, width: number, share = 1): boolean {
  return columns + 1 + (below?.firstWord ?? 0) > share * width && (width >= NARROWEST || prose);
}

/** What a line says for its text being wrapped at this width, or against. `cased` text starts sentences with capitals. */
function evidenceOf(line: Line, width: number, cased: boolean): number {
  if (!line.below) return 0;
  if (line.columns * FULL.typeset > width) return -2;
  const full = isFull(line, width, FULL.typeset);
  if (line.closed || !mayWrap(line)) return full ? -1 : -0.25;
  if (isCaseless(line)) return full ? 2 : -1;
  if (goesOn(line) && !full) return -4;
  if (goesOn(line)) return isFull(line, width) ? (cased ? 4 : 1.5) : cased ? 1 : -2;
  if (!full) return line.columns < NARROWEST ? -0.25 : -1.5;
  return line.last === ',' || line.divided || line.below.divided ? 1.5 : 0;
}

/** The width at which lines are wrapped, if the evidence for that, with any `prior`, outweighs that against. */
function wrapWidth(lines: Line[], prior: number): number | undefined {
  const likely = lines.filter((line) => !line.closed && mayWrap(line) && (goesOn(line) || isCaseless(line)));
  const lengths = (likely.length > 1 ? likely : lines).map(({ columns }) => columns).sort((a, b) => a - b);
  const width = lengths[Math.floor(0.9 * lengths.length)];
  if (width < NARROWEST && prior === 0) return undefined;
  const openers = lines.filter(
    (_, index) => index === 0 || lines[index - 1].closed || !lines[index - 1].below,
  );
  const cased = 4 * openers.filter(({ start }) => start === 'lower case').length < openers.length;
  return lines.reduce((sum, line) => sum + evidenceOf(line, width, cased), prior) > 0 ? width : undefined;
}

/** Sentences end in these lines, but at none of the breaks between them: so the lines are likely not sentences. */
function priorOf(lines: Line[]): number {
  const ending = lines.filter(
    ({ last, closed, divided, below }) => closed || divided || (!below && last === '.'),
  );
  return ending.length > 0 && !ending.some(({ closed, below }) => closed && below) ? 4.5 : 0;
}

function* endsAmong(lines: Line[]): Generator<number> {
  const common = wrapWidth(lines, priorOf(lines));
  let first = 0;
  for (const [index, { below }] of lines.entries()) {
    if (below && index < lines.length - 1) continue;
    const paragraph = lines.slice(first, (first = index + 1));
    // A quotation or a column may have a width of its own.
    const width = Math.min(common ?? Infinity, (paragraph.length > 3 && wrapWidth(paragraph, 0)) || Infinity);
    for (const line of paragraph) {
      const wraps = width < Infinity && mayWrap(line) && (goesOn(line) || isFull(line, width, FULL.typed));
      if (!wraps && !line.hyphenated) yield line.end;
    }
  }
}

/** The ends of the lines that are not wrapped, in order. The text's last line is one. */
export function* lineEnds(text: string, markEnds: MarkEnds): Generator<number> {
  if (!/[\r\n\v\u2028\u2029]/.test(text)) {
    yield text.length;
    return;
  }
  const held: Line[] = [];
  for (const line of linesOf(text, markEnds))
    if (held.push(line) === 2 * LINES_AT_ONCE) yield* endsAmong(held.splice(0, LINES_AT_ONCE));
  if (held.length > 0) yield* endsAmong(held);
}
