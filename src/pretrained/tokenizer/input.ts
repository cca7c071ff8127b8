import { join } from 'node:path';
import { z } from 'zod';
import { checked, parseJson } from '../json.js';
import { ORDERS, readSentencePiece } from './sentencepiece.js';

/** In order of preference. */
export const VOCABULARIES = [
  ['tokenizer.json'],
  ['vocab.json', 'merges.txt'],
  ['vocab.txt'],
  ['spm.model'],
  ['sentencepiece.bpe.model'],
] as const;
export const SETTINGS = ['tokenizer_config.json', 'special_tokens_map.json', 'added_tokens.json'] as const;
export type TokenizerFileName = (typeof VOCABULARIES)[number][number] | (typeof SETTINGS)[number];

/** Plain data, so that it can be posted to a worker. */
export interface TokenizerFiles {
  /** Where the files came from, for errors. */
  folder: string;
  contents: Partial<Record<TokenizerFileName, Uint8Array>>;
  /** transformers' class, where tokenizer_config.json names none. */
  defaultClass: string;
  /** The rows of the model's word table. */
  vocabulary: number;
}

const tokenSchema = z.object({
  content: z.string(),
  single_word: z.boolean().default(false),
  lstrip: z.boolean().default(false),
  rstrip: z.boolean().default(false),
  normalized: z.boolean().optional(),
  special: z.boolean().optional(),
});
export type Token = z.output<typeof tokenSchema>;
export const plainToken = (content: string): Token => tokenSchema.parse({ content }, { jitless: true });

const token = z.union([z.string().transform(plainToken), tokenSchema]);
const specialTokens = z.object({
  bos_token: token.nullish(),
  eos_token: token.nullish(),
  cls_token: token.nullish(),
  sep_token: token.nullish(),
  unk_token: token.nullish(),
  pad_token: token.nullish(),
  mask_token: token.nullish(),
  additional_special_tokens: z.array(token).nullish(),
  extra_special_tokens: z
    .union([z.array(token), z.record(z.string(), token).transform(Object.values<Token>)])
    .nullish(),
});
const settingsSchema = specialTokens.extend({
  tokenizer_class: z.string().nullish(),
  do_lower_case: z.boolean().nullish(),
  strip_accents: z.boolean().nullish(),
  tokenize_chinese_chars: z.boolean().nullish(),
  add_prefix_space: z.boolean().nullish(),
  split_by_punct: z.boolean().nullish(),
  added_tokens_decoder: z.record(z.string().regex(/^\d+$/), tokenSchema).optional(),
});
export type Settings = z.output<typeof settingsSchema>;

const id = z.int32().nonnegative();

// A schema for each of 250,000 entries would be slow, so these are checked in plain loops.
const isId = (value: unknown) => Number.isInteger(value) && Number(value) >= 0;
const isScored = (entry: unknown) =>
  Array.isArray(entry) && typeof entry[0] === 'string' && typeof entry[1] === 'number';
export const idsByPiece = z.custom<Record<string, number>>(
  (value) =>
    typeof value === 'object' && value !== null && !Array.isArray(value) && Object.values(value).every(isId),
  'expected pieces with their ids',
);
const scoredPieces = z.custom<[string, number][]>((value) => Array.isArray(value) && value.every(isScored));

const modelSchema = z.looseObject({
  type: z.string().optional(),
  vocab: z.union([scoredPieces, idsByPiece]),
  merges: z.custom<unknown[]>(Array.isArray).optional(),
  unk_token: z.string().nullish(),
});
export type PieceModel = z.output<typeof modelSchema>;

const serializedSchema = z.object({
  added_tokens: z.array(tokenSchema.extend({ id })).default([]),
  normalizer: z
    .looseObject({ type: z.string(), normalizers: z.array(z.looseObject({})).optional() })
    .nullish(),
  pre_tokenizer: z.looseObject({}).nullish(),
  post_processor: z.looseObject({}).nullish(),
  model: modelSchema,
});
export type Serialized = z.output<typeof serializedSchema>;

/** A tokenizer's files, parsed. */
export class TokenizerInput {
  /** tokenizer_config.json alone. */
  readonly config: Settings;
  /** With special_tokens_map.json, where transformers reads it. */
  readonly settings: Settings;
  /** transformers' class. */
  readonly className: string;
  /** tokenizer.json, or what a SentencePiece model has of one. */
  readonly serialized: Serialized | undefined;

  constructor(readonly files: TokenizerFiles) {
    this.config = this.json('tokenizer_config.json', settingsSchema) ?? {};
    const legacy = this.config.added_tokens_decoder
      ? {}
      : this.json('special_tokens_map.json', specialTokens);
    this.settings = { ...this.config, ...legacy };
    // transformers disregards the class that ModernBERT's files name, which is often RoBERTa's.
    const isGeneric = files.defaultClass === 'PreTrainedTokenizerFast' && files.contents['tokenizer.json'];
    const stated = isGeneric ? undefined : this.settings.tokenizer_class;
    this.className = (stated ?? files.defaultClass).replace(/Fast$/, '');
    this.serialized = this.json('tokenizer.json', serializedSchema) ?? this.#sentencePiece();
  }

  #sentencePiece(): Serialized | undefined {
    const name = this.files.contents['spm.model'] ? 'spm.model' : 'sentencepiece.bpe.model';
    const [file, bytes, order] = [this.path(name), this.files.contents[name], ORDERS.get(this.className)];
    return bytes && order && checked(file, serializedSchema, readSentencePiece(file, bytes, order));
  }

  path(name: TokenizerFileName): string {
    return join(this.files.folder, name);
  }

  json<Schema extends z.ZodType>(name: TokenizerFileName, schema: Schema): z.output<Schema> | undefined {
    const bytes = this.files.contents[name];
    return bytes && checked(this.path(name), schema, parseJson(this.path(name), bytes));
  }

  lines(name: TokenizerFileName): string[] | undefined {
    const bytes = this.files.contents[name];
    return (
      bytes &&
      new TextDecoder()
        .decode(bytes)
        .replace(/\r?\n$/, '')
        .split(/\r?\n/)
    );
  }
}
