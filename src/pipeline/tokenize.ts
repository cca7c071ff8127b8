import { type Encoding, Tokenizer } from 'tokenizers';
import type { TokenizerSpec } from '../pretrained/types.js';
import type { Range } from '../text/document.js';
import { Offsets } from '../text/offsets.js';
import { Rewritten } from '../text/rewritten.js';
import type { Cuts } from '../text/sentences.js';
import { HAS_UNSPACED, mend, respace } from './mend.js';
import type { Segment, Tokenized, UnitKind } from './sequences.js';
import { findUnits, type Piece, type Unit } from './units.js';
import { cutWindows, TAGGER_WINDOW, windowsAround } from './windows.js';

export interface TokenizeRequest {
  segments: Segment[];
  /** Absent for a classifier, whose head reads each sequence's first token. */
  units?: UnitKind | undefined;
  /** In a sequence, with the two special tokens. */
  maxTokens: number;
  /** Without it, as under 1, the text is taken as it is. */
  cuts?: Cuts | undefined;
  respaced?: boolean | undefined;
}

/** A segment as the model reads it. */
interface Reading extends Segment {
  rewritten: Rewritten;
}

function piecesOf(text: string, encoding: Encoding): Piece[] {
  const offsets = new Offsets(text, 'anafora');
  const words = encoding.getWordIds();
  return encoding.getOffsets().map(([start, end], index) => ({
    start: offsets.toIndex(start),
    end: offsets.toIndex(end),
    word: words[index] ?? -1,
  }));
}

function classifierWindows({ text, focus }: Segment, encoding: Encoding, capacity: number): Range[] {
  const length = encoding.getLength();
  if (!focus || length <= capacity) return cutWindows(length, capacity);
  const pieces = piecesOf(text, encoding);
  const start = pieces.findIndex((piece) => piece.end > focus.start);
  const end = pieces.findLastIndex((piece) => piece.start < focus.end) + 1;
  return windowsAround({ start: start < 0 ? end : Math.min(start, end), end }, length, capacity);
}

/** With their ranges in the user's text, where two pieces of one ligature are one unit. */
function unitsOf({ text, words, rewritten }: Reading, encoding: Encoding, kind: UnitKind): Unit[] {
  const units: Unit[] = [];
  for (const unit of findUnits(text, piecesOf(text, encoding), kind, words)) {
    const { start, end } = rewritten.toOriginal(unit);
    const last = units.at(-1);
    if (last && start < last.end) last.end = end;
    else units.push({ start, end, piece: unit.piece });
  }
  return units;
}

class Columns {
  readonly tokens: number[] = [];
  readonly tokenCounts: number[] = [];
  readonly unitRows: number[] = [];
  readonly unitCounts: number[] = [];
  readonly continues: number[] = [];
  readonly sequenceCounts: number[] = [];
  readonly unitStarts: number[] = [];
  readonly unitEnds: number[] = [];

  add(tokens: number[], unitRows: number[], continues: boolean): void {
    this.tokens.push(...tokens);
    this.tokenCounts.push(tokens.length);
    this.unitRows.push(...unitRows);
    this.unitCounts.push(unitRows.length);
    this.continues.push(Number(continues));
  }

  finish(): Tokenized {
    return {
      tokens: Int32Array.from(this.tokens),
      tokenCounts: Int32Array.from(this.tokenCounts),
      unitRows: Int32Array.from(this.unitRows),
      unitCounts: Int32Array.from(this.unitCounts),
      continues: Uint8Array.from(this.continues),
      sequenceCounts: Int32Array.from(this.sequenceCounts),
      unitStarts: Int32Array.from(this.unitStarts),
      unitEnds: Int32Array.from(this.unitEnds),
    };
  }
}

/** Returns the function that turns segments into the encoder's input. Nothing is ever truncated. */
export function createTokenize({ json, open, close }: TokenizerSpec) {
  const tokenizer = Tokenizer.fromString(json);
  const encode = (texts: string[]) => tokenizer.encodeBatch(texts, { addSpecialTokens: false });
  const countPieces = async (words: string[]) =>
    (await encode(words.map((word) => ` ${word}`))).map((encoding) => encoding.getLength());

  async function read(
    { text, words, focus }: Segment,
    { units, cuts, respaced }: TokenizeRequest,
  ): Promise<Reading> {
    const isTagger = units !== undefined;
    let rewritten = cuts === 2 ? await mend(text, isTagger, countPieces) : new Rewritten(text);
    // Given words would make other units than the same text has without them.
    if (respaced && HAS_UNSPACED.test(text)) [rewritten, words] = [respace(rewritten, isTagger), undefined];
    const moved = (range: Range) => rewritten.fromOriginal(range);
    return { text: rewritten.text, words: words?.map(moved), focus: focus && moved(focus), rewritten };
  }

  return async (request: TokenizeRequest): Promise<Tokenized> => {
    const { units: kind, maxTokens, cuts } = request;
    const segments = await Promise.all(request.segments.map((segment) => read(segment, request)));
    // The model sees every line end as LF, so a file gives the same result however it was saved.
    const encodings = await encode(segments.map(({ text }) => text.replace(/\r\n?/g, '\n')));
    const columns = new Columns();
    const capacity = Math.min(maxTokens - 2, kind && cuts === 2 ? TAGGER_WINDOW : Infinity);
    segments.forEach((segment, index) => {
      const encoding = encodings[index];
      const ids = encoding.getIds();
      const wrap = ({ start, end }: Range) => [open, ...ids.slice(start, end), close];
      const first = columns.tokenCounts.length;
      if (kind === undefined) {
        for (const window of classifierWindows(segment, encoding, capacity))
          columns.add(wrap(window), [0], false);
      } else {
        const units = unitsOf(segment, encoding, kind);
        let next = 0;
        for (const window of cutWindows(ids.length, capacity)) {
          const rows: number[] = [];
          for (; next < units.length && units[next].piece < window.owned.end; next++) {
            rows.push(units[next].piece - window.start + 1);
            columns.unitStarts.push(units[next].start);
            columns.unitEnds.push(units[next].end);
          }
          if (rows.length > 0) columns.add(wrap(window), rows, columns.tokenCounts.length > first);
        }
      }
      columns.sequenceCounts.push(columns.tokenCounts.length - first);
    });
    return columns.finish();
  };
}
