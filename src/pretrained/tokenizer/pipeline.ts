import { z } from 'zod';
import { corrupt, unsupported } from '../faults.js';
import { idsByPiece, type PieceModel, type Serialized, type Settings, type TokenizerInput } from './input.js';

/** The stages of a tokenizer.json. */
interface Stages {
  normalizer: object | null;
  pre_tokenizer: object | null;
  model: PieceModel;
}

const BERT_TOKENS = { cls: '[CLS]', sep: '[SEP]', unk: '[UNK]', pad: '[PAD]', mask: '[MASK]' };
const ROBERTA_TOKENS = { cls: '<s>', sep: '</s>', unk: '<unk>', pad: '<pad>', mask: '<mask>' };
type Roles = Record<keyof typeof BERT_TOKENS | 'bos' | 'eos', string>;

export interface Pipeline extends Stages {
  roles: Roles;
  /** The tokens that open and close every sequence. */
  open: string;
  close: string;
}

/** The tokens that give a sequence its structure. */
export const structuralIn = ({ open, close, roles }: Pipeline) => [open, close, ...Object.values(roles)];

function rolesOf(settings: Settings, defaults: typeof BERT_TOKENS): Roles {
  const roles = { bos: defaults.cls, eos: defaults.sep, ...defaults };
  for (const role of Object.keys(roles) as (keyof Roles)[])
    roles[role] = settings[`${role}_token`]?.content ?? roles[role];
  return roles;
}

function wordPiece(input: TokenizerInput, roles: Roles): Stages | undefined {
  const { settings, serialized } = input;
  const lines = input.lines('vocab.txt');
  const vocab =
    serialized?.model.vocab ?? (lines && Object.fromEntries(lines.map((piece, id) => [piece, id])));
  if (!vocab || Array.isArray(vocab) || serialized?.model.merges) return undefined;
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

function byteLevel(input: TokenizerInput): Stages | undefined {
  const { settings, serialized } = input;
  const vocab = serialized?.model.vocab ?? input.json('vocab.json', idsByPiece);
  if (!vocab || Array.isArray(vocab)) return undefined;
  const merges = serialized ? serialized.model.merges : readMerges(input, vocab);
  if (!merges) return undefined;
  return {
    normalizer: null,
    pre_tokenizer: {
      type: 'ByteLevel',
      add_prefix_space: settings.add_prefix_space ?? false,
      trim_offsets: true,
      use_regex: true,
    },
    model: { type: 'BPE', vocab, merges },
  };
}

export const metaspace = (prepend_scheme: string) => ({
  type: 'Metaspace',
  replacement: '▁',
  prepend_scheme,
  split: true,
});
export const replacing = (pattern: string) => ({
  type: 'Replace',
  pattern: { Regex: pattern },
  content: ' ',
});

function unigram({ settings, serialized }: TokenizerInput): Stages | undefined {
  if (!serialized || !Array.isArray(serialized.model.vocab)) return undefined;
  const normalizers = serialized.normalizer?.normalizers ?? [serialized.normalizer];
  const marking = metaspace((settings.add_prefix_space ?? true) ? 'always' : 'never');
  return {
    normalizer: normalizers.find((own) => own?.type === 'Precompiled' && own.precompiled_charsmap) ?? null,
    pre_tokenizer: { type: 'Sequence', pretokenizers: [{ type: 'WhitespaceSplit' }, marking] },
    model: { ...serialized.model, type: 'Unigram' },
  };
}

function debertaUnigram(input: TokenizerInput): Stages | undefined {
  const { normalizer: precompiled, model } = unigram(input) ?? {};
  const { do_lower_case: lowers, split_by_punct: splits, add_prefix_space: prefixes } = input.settings;
  const strip = { type: 'Strip', strip_left: false, strip_right: true };
  const normalizers = [
    ...(lowers ? [{ type: 'Lowercase' }] : []),
    ...(precompiled
      ? [precompiled, strip, replacing(' {2,}')]
      : [replacing(String.raw`\s{2,}|[\n\r\t]`), { type: 'NFC' }, strip]),
  ];
  const pretokenizers = [
    ...(splits ? [{ type: 'Punctuation', behavior: 'Isolated' }] : []),
    metaspace((prefixes ?? true) ? 'always' : 'first'),
  ];
  return (
    model && {
      normalizer: { type: 'Sequence', normalizers },
      pre_tokenizer: { type: 'Sequence', pretokenizers },
      model,
    }
  );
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
  const roles = rolesOf(input.settings, open === BERT_TOKENS.cls ? BERT_TOKENS : ROBERTA_TOKENS);
  // BPE dropout would make the pieces random.
  return {
    normalizer,
    pre_tokenizer,
    model: model.merges ? { ...model, dropout: null } : model,
    roles,
    open,
    close,
  };
}

const BUILDERS = new Map([
  ['BertTokenizer', wordPiece],
  ['DistilBertTokenizer', wordPiece],
  ['ElectraTokenizer', wordPiece],
  ['RobertaTokenizer', byteLevel],
  ['XLMRobertaTokenizer', unigram],
  ['CamembertTokenizer', unigram],
  ['DebertaV2Tokenizer', debertaUnigram],
]);

/** As in transformers, a known class builds its own stages from the settings and takes only the vocabulary. */
export function pipelineOf(input: TokenizerInput): Pipeline {
  const build = BUILDERS.get(input.className);
  const roles = rolesOf(
    input.settings,
    build === byteLevel || build === unigram ? ROBERTA_TOKENS : BERT_TOKENS,
  );
  const [open, close] = build === unigram ? [roles.bos, roles.eos] : [roles.cls, roles.sep];
  const stages = build?.(input, roles);
  if (stages) return { ...stages, roles, open, close };
  if (input.serialized) return asSerialized(input, input.serialized);
  const message = `A ${input.className} cannot be built from these files. Add the model's tokenizer.json, if it has one.`;
  throw unsupported(input.files.folder, message);
}
