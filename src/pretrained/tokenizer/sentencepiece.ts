// A SentencePiece model (sentencepiece_model.proto), as transformers would turn it into a tokenizer.json.
import { BinaryReader } from '@bufbuild/protobuf/wire';
import { corrupt, cutOff, unsupported } from '../faults.js';

type Piece = [text: string, score: number];

const UNIGRAM = 1;
const [UNKNOWN, CONTROL] = [2, 3];

const unscored = (...texts: string[]) => texts.map((text): Piece => [text, 0]);

/** By transformers' class. fairseq's models number their own tokens before the file's. */
export const ORDERS = new Map<string, (pieces: Piece[]) => Piece[]>([
  ['DebertaV2Tokenizer', (pieces) => pieces],
  [
    'XLMRobertaTokenizer',
    (pieces) => [...unscored('<s>', '<pad>', '</s>', '<unk>'), ...pieces.slice(3), ['<mask>', 0]],
  ],
  [
    'CamembertTokenizer',
    (pieces) => [
      ...unscored('<s>NOTUSED', '<pad>', '</s>NOTUSED', '<unk>'),
      ['<unk>NOTUSED', -100],
      ...pieces.slice(1),
      ['<mask>', 0],
    ],
  ],
]);

/** Has each field of a message read by the function under its number, or skips it. */
function readFields(bytes: Uint8Array, fields: Partial<Record<number, (field: BinaryReader) => unknown>>) {
  for (const reader = new BinaryReader(bytes); reader.pos < reader.len;) {
    const [number, type] = reader.tag();
    if (fields[number]) fields[number](reader);
    else reader.skip(type);
  }
}

export function readSentencePiece(file: string, bytes: Uint8Array, order: (pieces: Piece[]) => Piece[]) {
  const pieces: Piece[] = [];
  const types = new Map<string, number>();
  const found: { algorithm?: number; charsmap?: string } = {};
  try {
    readFields(bytes, {
      1: (field) => {
        const piece: Piece = ['', 0];
        readFields(field.bytes(), {
          1: (text) => (piece[0] = text.string()),
          2: (score) => (piece[1] = score.float()),
          3: (type) => types.set(piece[0], type.int32()),
        });
        pieces.push(piece);
      },
      2: (trainer) => readFields(trainer.bytes(), { 3: (type) => (found.algorithm = type.int32()) }),
      3: (normalizer) => {
        found.charsmap = '';
        readFields(normalizer.bytes(), {
          2: (map) => (found.charsmap = Buffer.from(map.bytes()).toString('base64')),
        });
      },
    });
  } catch (error) {
    throw corrupt(file, 'This is not a SentencePiece model; it may be cut off.', error);
  }
  // The normaliser comes last.
  if (found.charsmap === undefined) throw cutOff(file);
  if ((found.algorithm ?? UNIGRAM) !== UNIGRAM)
    throw unsupported(
      file,
      "Of SentencePiece's algorithms, only Unigram is read. Add the model's tokenizer.json.",
    );
  const vocab = order(pieces);
  return {
    added_tokens: vocab.flatMap(([content], id) =>
      types.get(content) === CONTROL ? [{ id, content, special: true }] : [],
    ),
    normalizer: { type: 'Precompiled', precompiled_charsmap: found.charsmap },
    // As in transformers, a character with no piece is unknown, even where the file would spell it in bytes.
    model: { vocab, unk_id: vocab.findIndex(([text]) => types.get(text) === UNKNOWN) },
  };
}
