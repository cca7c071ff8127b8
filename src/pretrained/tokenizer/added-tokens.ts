import {
  idsByPiece,
  type PieceModel,
  plainToken,
  type Settings,
  type Token,
  type TokenizerInput,
} from './input.js';

export type AddedToken = Required<Token> & { id: number };

function extraSpecialTokens({
  extra_special_tokens: extra,
  additional_special_tokens: additional,
}: Settings): Token[] {
  return extra?.length ? extra : (additional ?? []);
}

/** In the order of their ids, from the files that transformers would take them from. */
function declaredTokens(input: TokenizerInput): Token[] {
  const byId = new Map<number, Token>();
  const { added_tokens_decoder: decoder } = input.config;
  if (decoder) {
    for (const [id, token] of Object.entries(decoder)) byId.set(Number(id), token);
  } else {
    const special = extraSpecialTokens(input.config).map(({ content }) => content);
    for (const [content, id] of Object.entries(input.json('added_tokens.json', idsByPiece) ?? {})) {
      byId.set(id, { ...plainToken(content), special: special.includes(content) });
    }
    for (const token of input.serialized?.added_tokens ?? []) byId.set(token.id, token);
  }
  return [...byId].sort(([left], [right]) => left - right).map(([, token]) => token);
}

/** Numbered as the tokenizers library does it: a known piece keeps its id, and a new one takes the next. */
export function vocabularyOf(
  input: TokenizerInput,
  { vocab }: PieceModel,
  structural: string[],
): { ids: Map<string, number>; added: AddedToken[] } {
  const ids = new Map(Array.isArray(vocab) ? vocab.map(([piece], id) => [piece, id]) : Object.entries(vocab));
  const special = [
    ...structural.filter((token) => ids.has(token)).map(plainToken),
    ...extraSpecialTokens(input.settings),
  ];
  const added = new Map<string, AddedToken>();
  for (const token of [...declaredTokens(input), ...special.map((token) => ({ ...token, special: true }))]) {
    if (token.content === '' || added.has(token.content)) continue;
    const { special = false, normalized = !special } = token;
    const id = ids.get(token.content) ?? ids.size;
    ids.set(token.content, id);
    added.set(token.content, { ...token, special, normalized, id });
  }
  return { ids, added: [...added.values()] };
}

// Ids come from positions in lists, so a token is renamed, not removed. U+FFFF is not a character.
const unmatchable = (id: number) => `\uffff ${id} \uffff`;

/** Keeps a literal `</s>` or `[SEP]` in users' text from becoming that token. */
export function withoutStructuralTokens(
  model: PieceModel,
  added: AddedToken[],
  structural: string[],
): { model: PieceModel; added_tokens: AddedToken[] } {
  const { vocab } = model;
  const isPiece = ({ id, content }: AddedToken) =>
    Array.isArray(vocab) ? id < vocab.length : Object.hasOwn(vocab, content);
  const added_tokens = added.flatMap((token) => {
    if (!structural.includes(token.content)) return [token];
    return isPiece(token) ? [] : [{ ...token, content: unmatchable(token.id), normalized: false }];
  });
  // WordPiece and byte-level BPE split at punctuation first; only Unigram would find these among its pieces.
  if (!Array.isArray(vocab)) return { model, added_tokens };
  const pieces = vocab.map(([piece, score], id): [string, number] => [
    structural.includes(piece) ? unmatchable(id) : piece,
    score,
  ]);
  return { model: { ...model, vocab: pieces }, added_tokens };
}
