import { z } from 'zod';
import { corrupt, unsupported } from '../faults.js';
import { idsByPiece, type PieceModel, type Serialized, type Settings, type TokenizerInput } from './input.js';

/** The stages of a tokenizer.json, and the tokens that give a sequence its structure. */
export interface Pipeline {
  normalizer: object | null;
  pre_tokenizer: object | null;
  model: PieceModel;
  open: string;
  close: string;
  structural: string[];
}

const BERT_TOKENS = {
  bos: '[CLS]',
  eos: '[SEP]',
  cls: '[CLS]',
  sep: '[SEP]',
  unk: '[UNK]',
  pad: '[PAD]',
  mask: '[MASK]',
};
const ROBERTA_TOKENS = {
  bos: '<s>',
  eos: '</s>',
  cls: '<s>',
  sep: '</s>',
  unk: '<unk>',
  pad: '<pad>',
  mask: '<mask>',
};
type Roles = typeof BERT_TOKENS;

function rolesOf(settings: Settings, defaults: Roles): Roles {
  const roles = { ...defaults };
  for (const role of Object.keys(roles) as (keyof Roles)[])
    roles[role] = settings[`${role}_token`]?.content ?? roles[role];
  return roles;
}

/** The structural tokens of a tokenizer whose sequences start with `open`. */
export function rolesFor({ settings }: TokenizerInput, open: string): Roles {
  return rolesOf(settings, open === BERT_TOKENS.cls ? BERT_TOKENS : ROBERTA_TOKENS);
}

function wordPiece(input: TokenizerInput): Pipeline | undefined {
  const { settings, serialized } = input;
  const lines = input.lines('vocab.txt');
  const vocab =
    serialized?.model.vocab ?? (lines && Object.fromEntries(lines.map((piece, id) => [piece, id])));
  if (!vocab || Array.isArray(vocab) || serialized?.model.merges) return undefined;
  const roles = rolesOf(settings, BERT_TOKENS);
  if (!Object.hasOwn(vocab, roles.unk)) {
    throw corrupt(
      input.path(serialized ? 'tokenizer.json' : 'vocab.txt'),
      `The vocabulary has no ${roles.unk}.`,
    );
  }
  return {
    normalizer: {
      type: 'BertNormalizer',
      clean_text: true,
      handle_chinese_chars: settings.tokenize_chinese_chars ?? true,
      strip_accents: settings.strip_accents ?? null,
      lowercase: settings.do_lower_case ?? true,
    },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    model: {
      type: 'WordPiece',
      unk_token: roles.unk,
      continuing_subword_prefix: '##',
      max_input_chars_per_word: 100,
      vocab,
    },
    open: roles.cls,
    close: roles.sep,
    structural: Object.values(roles),
  };
}

function readMerges(input: TokenizerInput, vocab: Record<string, number>): string[][] | undefined {
  const lines = input.lines('merges.txt')?.filter((line) => line !== '' && !line.startsWith('#version'));
  const merges = lines?.map((line) => {
    const pair = line.split(' ');
    if (pair.length === 2 && [...pair, pair.join('')].every((piece) => Object.hasOwn(vocab, piece)))
      return pair;
    throw corrupt(input.path('merges.txt'), 'A merge does not match vocab.json; the file may be cut off.');
  });
  // Merges make all of a vocabulary but its bytes, its special tokens and a few fillers.
  const pieces = Object.keys(vocab);
  const made = new Set(merges?.map((pair) => pair.join('')));
  const unmade = pieces.filter((piece) => !made.has(piece) && !/^.$|^[<[].+[>\]]$/.test(piece));
  if (merges && unmade.length > pieces.length / 100)
    throw corrupt(input.path('merges.txt'), `This is cut off: ${unmade.length} pieces have no merge.`);
  return merges;
}

function byteLevel(input: TokenizerInput): Pipeline | undefined {
  const { settings, serialized } = input;
  const vocab = serialized?.model.vocab ?? input.json('vocab.json', idsByPiece);
  if (!vocab || Array.isArray(vocab)) return undefined;
  const merges = serialized ? serialized.model.merges : readMerges(input, vocab);
  if (!merges) return undefined;
  const roles = rolesOf(settings, ROBERTA_TOKENS);
  return {
    normalizer: null,
    pre_tokenizer: {
      type: 'ByteLevel',
      add_prefix_space: settings.add_prefix_space ?? false,
      trim_offsets: true,
      use_regex: true,
    },
    model: { type: 'BPE', vocab, merges },
    open: roles.cls,
    close: roles.sep,
    structural: Object.values(roles),
  };
}

function unigram({ settings, serialized }: TokenizerInput): Pipeline | undefined {
  if (!serialized || !Array.isArray(serialized.model.vocab)) return undefined;
  const normalizers = serialized.normalizer?.normalizers ?? [serialized.normalizer];
  const prefix = (settings.add_prefix_space ?? true) ? 'always' : 'never';
  const metaspace = { type: 'Metaspace', replacement: '▁', prepend_scheme: prefix, split: true };
  const roles = rolesOf(settings, ROBERTA_TOKENS);
  return {
    normalizer: normalizers.find((normalizer) => normalizer?.type === 'Precompiled') ?? null,
    pre_tokenizer: { type: 'Sequence', pretokenizers: [{ type: 'WhitespaceSplit' }, metaspace] },
    model: { ...serialized.model, type: 'Unigram' },
    open: roles.bos,
    close: roles.eos,
    structural: Object.values(roles),
  };
}

const tokenAndId = z.tuple([z.string(), z.number()]).transform(([token]) => token);
const templateToken = z
  .object({ SpecialToken: z.object({ id: z.string() }) })
  .transform((piece) => piece.SpecialToken.id);
const bracketsSchema = z.union([
  z.object({ cls: tokenAndId, sep: tokenAndId }).transform(({ cls, sep }) => [cls, sep]),
  z
    .object({ single: z.tuple([templateToken, z.unknown(), templateToken]) })
    .transform(({ single }) => [single[0], single[2]]),
]);

function asSerialized(input: TokenizerInput, serialized: Serialized): Pipeline {
  const { normalizer = null, pre_tokenizer = null, post_processor: processor, model } = serialized;
  const processors: unknown[] = Array.isArray(processor?.processors) ? processor.processors : [processor];
  const brackets = processors.map((candidate) => bracketsSchema.safeParse(candidate).data).find(Boolean);
  if (!brackets) {
    const message =
      'The tokenizer must put one token before a text and one after. Use the one that the model came with.';
    throw unsupported(input.path('tokenizer.json'), message);
  }
  const [open, close] = brackets;
  const roles = rolesFor(input, open);
  // BPE dropout would make the pieces random.
  const steadyModel = model.merges ? { ...model, dropout: null } : model;
  return {
    normalizer,
    pre_tokenizer,
    model: steadyModel,
    open,
    close,
    structural: [open, close, ...Object.values(roles)],
  };
}

const BUILDERS = new Map([
  ['BertTokenizer', wordPiece],
  ['DistilBertTokenizer', wordPiece],
  ['ElectraTokenizer', wordPiece],
  ['RobertaTokenizer', byteLevel],
  ['XLMRobertaTokenizer', unigram],
  ['CamembertTokenizer', unigram],
]);

/** As in transformers, a known class builds its own stages from the settings and takes only the vocabulary. */
export function pipelineOf(input: TokenizerInput): Pipeline {
  const name = (input.settings.tokenizer_class ?? input.files.defaultClass).replace(/Fast$/, '');
  const built = BUILDERS.get(name)?.(input);
  if (built) return built;
  if (input.serialized) return asSerialized(input, input.serialized);
  const message = `A ${name} cannot be built from these files. Add the model's tokenizer.json, if it has one.`;
  throw unsupported(input.files.folder, message);
}
