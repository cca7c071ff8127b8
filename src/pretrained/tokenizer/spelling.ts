// Spells one vocabulary's tokens in another's pieces, so that an encoder can take over a tokenizer that is not its own.
import { buildTokenizer } from './build.js';
import type { PieceModel, TokenizerFiles } from './input.js';

/** For each token, the rows of the other's table whose weighted sum stands for it. `deriveModel` takes this. */
export interface Spelling {
  starts: Int32Array;
  pieces: Int32Array;
  factors: Float32Array;
  /** 1 where the other has the token whole, in some letter case. */
  whole: Uint8Array;
  /** The tokens that are capitalised words. */
  names: string[];
}

/** A token's text, and whether a word starts with it. */
interface Form {
  text: string;
  opens: boolean;
}

/** Rows past the other's table, which are random. They keep apart the tokens that it would spell alike. */
const [CAPITAL, CAPITALS, GLUED, FIRST_UNKNOWN] = [0, 1, 2, 3];
const MARK_FACTOR = 0.6;
const UNKNOWN_ROWS = 251;

/** Byte-level BPE writes each printable byte of Latin-1 as itself, and the others, in order, from U+0100 on. */
const SHIFTED = [...Array(256).keys()].filter(
  (byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173,
);

function fromBytes(piece: string): string {
  const bytes = Array.from(piece, (each) => each.charCodeAt(0)).map((code) =>
    code < 256 ? code : SHIFTED[code - 256],
  );
  return Buffer.from(bytes).toString();
}

function vocabularyOf(files: TokenizerFiles) {
  const { json, open, close } = buildTokenizer(files);
  const {
    model,
    added_tokens: added,
    pre_tokenizer: splitter,
  } = JSON.parse(json) as {
    model: PieceModel;
    added_tokens: { id: number; content: string }[];
    pre_tokenizer: unknown;
  };
  const isWordPiece = model.type === 'WordPiece' || model.continuing_subword_prefix === '##';
  const isBytes = JSON.stringify(splitter).includes('ByteLevel');
  const formOf = (piece: string): Form => {
    if (isWordPiece) return { text: piece.replace(/^##(?=.)/, ''), opens: !/^##./.test(piece) };
    const text = isBytes ? fromBytes(piece) : piece.replaceAll('▁', ' ');
    return { text: text.replace(/^ /, ''), opens: text.startsWith(' ') };
  };
  const listed = Array.isArray(model.vocab)
    ? model.vocab.map(([piece], id) => [piece, id] as const)
    : Object.entries(model.vocab);
  const forms = new Map(listed.map(([piece, id]) => [id, formOf(piece)]));
  for (const { id, content } of added) forms.set(id, { text: content, opens: true });
  const pieces = new Map(listed.map(([piece, id]) => [id, piece]));
  return { forms, pieces, open, close, isWordPiece };
}

const isCapitalised = (text: string) => /^\p{Lu}\p{Ll}{2,}$/u.test(text);
const inWord = (character = '') => /[\p{L}\p{N}]/u.test(character);

/** Gives the function that spells a token, by the longest pieces that fit. */
function spellerOf({ forms, isWordPiece }: ReturnType<typeof vocabularyOf>, rows: number) {
  const [inner, opening] = [false, true].map(
    (opens) =>
      new Map(
        [...forms].flatMap(([id, form]) => (form.opens === opens && id < rows ? [[form.text, id]] : [])),
      ),
  );
  const isCased = [...opening.keys()].some(isCapitalised);
  return ({ text: given, opens }: Form) => {
    const text = isCased
      ? given
      : given
          .toLowerCase()
          .normalize('NFD')
          .replace(/\p{Mn}/gu, '');
    // WordPiece starts anew around punctuation, and a capital or a digit seldom goes on from a letter.
    const startsAt = (at: number) =>
      at > 0
        ? isWordPiece && !(inWord(text[at]) && inWord(text[at - 1]))
        : opens || (isWordPiece && /^(\p{Lu}\p{Ll}|\P{L})/u.test(given));
    const pieces: number[] = [];
    for (let at = 0, end; at < text.length; at = Math.max(end, at + 1)) {
      const [likely, other] = startsAt(at) ? [opening, inner] : [inner, opening];
      const find = (to: number) => likely.get(text.slice(at, to)) ?? other.get(text.slice(at, to));
      for (end = text.length; end > at && find(end) === undefined;) end--;
      if (end > at) pieces.push(find(end) ?? 0);
    }
    const marks = [
      ...(isCased || !/\p{Lu}/u.test(given) ? [] : [/^\p{Lu}{2}/u.test(given) ? CAPITALS : CAPITAL]),
      ...(!opens && forms.get(pieces[0])?.opens ? [GLUED] : []),
    ];
    return { pieces, marks };
  };
}

export function spell(files: TokenizerFiles, otherFiles: TokenizerFiles): Spelling {
  const [own, other] = [files, otherFiles].map(vocabularyOf);
  const rows = otherFiles.vocabulary;
  const spelled = spellerOf(other, rows);
  const isSame =
    own.pieces.size === other.pieces.size &&
    [...own.pieces].every(([id, piece]) => other.pieces.get(id) === piece);
  function spellingOf(id: number): { pieces: number[]; marks: number[] } {
    const form = own.forms.get(id);
    const same =
      id === own.open ? other.open : id === own.close ? other.close : isSame && id < rows ? id : undefined;
    return same !== undefined
      ? { pieces: [same], marks: [] }
      : form
        ? spelled(form)
        : { pieces: [], marks: [] };
  }

  const entries: [piece: number, factor: number][] = [];
  const whole = new Uint8Array(files.vocabulary);
  const starts = Int32Array.from(whole, (_, id) => {
    const [start, { pieces, marks }] = [entries.length, spellingOf(id)];
    whole[id] = Number(pieces.length === 1);
    if (pieces.length === 0) entries.push([rows + FIRST_UNKNOWN + (id % UNKNOWN_ROWS), 1]);
    for (const piece of pieces) entries.push([piece, 1 / Math.sqrt(pieces.length)]);
    for (const mark of marks) entries.push([rows + mark, MARK_FACTOR]);
    return start;
  });
  return {
    starts,
    pieces: Int32Array.from(entries, ([piece]) => piece),
    factors: Float32Array.from(entries, ([, factor]) => factor),
    whole,
    names: [...own.forms.values()]
      .filter(({ text, opens }) => opens && isCapitalised(text))
      .map(({ text }) => text),
  };
}
