import { idsByPiece, type TokenizerInput } from './input.js';

/** Byte-level BPE spells each byte that is not a visible Latin-1 character with one from U+0100 on. */
const HIDDEN_BYTES = Array.from({ length: 256 }, (_, byte) => byte).filter(
  (byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173,
);

function fromBytes(piece: string): string {
  const codes = Array.from(piece, (character) => character.charCodeAt(0));
  return Buffer.from(codes.map((code) => (code < 256 ? code : HIDDEN_BYTES[code - 256]))).toString();
}

/** The vocabulary's pieces that are letters and start a word, in its own order: mostly the commonest first. */
export function wordsOf(input: TokenizerInput): string[] {
  const model = input.serialized?.model;
  const vocab = model?.vocab ?? input.json('vocab.json', idsByPiece);
  const pieces = Array.isArray(vocab)
    ? vocab.map(([piece]) => piece)
    : (input.lines('vocab.txt') ?? Object.keys(vocab ?? {}));
  const isMarked = Array.isArray(vocab) || model?.merges || input.files.contents['merges.txt'];
  const starts = isMarked
    ? pieces
        .filter((piece) => /^[▁Ġ]/.test(piece))
        .map((piece) => (piece.startsWith('Ġ') ? fromBytes(piece) : piece).slice(1))
    : pieces;
  return starts.filter((piece) => /^\p{L}[\p{L}\p{M}]*$/u.test(piece));
}
