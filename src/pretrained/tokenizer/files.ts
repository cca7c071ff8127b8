import { dirname } from 'node:path';
import { z } from 'zod';
import { familyOf, type Settings } from '../../families/index.js';
import type { ModelFiles } from '../files.js';
import { checked, formatJson, parseJson, readBytes } from '../json.js';
import { SETTINGS, type TokenizerFileName, type TokenizerFiles, VOCABULARIES } from './input.js';
import { replacing } from './pipeline.js';

type Found = Pick<TokenizerFiles, 'folder' | 'contents'>;

/** Reads the bytes now, so that the model can be saved after its folder has gone. */
export async function findTokenizer(files: ModelFiles): Promise<Found | undefined> {
  for (const required of VOCABULARIES) {
    const first = await files.find(required[0]);
    if (!first) continue;
    const contents: Found['contents'] = {};
    for (const name of [...required, ...SETTINGS]) {
      const file = await files.find(name);
      if (file) contents[name] = await readBytes(file);
    }
    if (required.every((name) => contents[name])) return { folder: dirname(first), contents };
  }
  return undefined;
}

export function defaultTokenizerClass(encoder: Settings): string {
  return encoder.tokenizer_class ?? familyOf(encoder).tokenizerClass;
}

/** The files as they came, but for the paths that transformers leaves in tokenizer_config.json. */
export function storedTokenizerFiles({
  folder,
  contents,
}: TokenizerFiles): Record<string, Uint8Array | string> {
  const name = 'tokenizer_config.json';
  if (!contents[name]) return contents;
  const file = `${folder}/${name}`;
  const settings = checked(file, z.record(z.string(), z.unknown()), parseJson(file, contents[name]));
  const kept = Object.entries(settings).filter(([key]) => !/_(file|path|dir)$|^(name|auto_map)$/.test(key));
  return { ...contents, [name]: formatJson(Object.fromEntries(kept)) };
}

/** Declares new tokens, numbered from `firstId`, in each file in which some reader looks for them. */
export function withAddedTokens(
  files: TokenizerFiles,
  tokens: readonly string[],
  firstId: number,
): TokenizerFiles {
  const contents = { ...files.contents };
  const read = <Schema extends z.ZodType>(name: TokenizerFileName, schema: Schema) =>
    checked(name, schema, contents[name] ? parseJson(name, contents[name]) : {});
  const store = (name: TokenizerFileName, value: object) =>
    (contents[name] = Buffer.from(JSON.stringify(value)));
  // Each takes the space before it, as a word's first piece does.
  const flags = { single_word: false, lstrip: true, rstrip: false, normalized: false, special: false };
  const added = tokens.map((content, index) => ({ id: firstId + index, content, ...flags }));

  if (contents['tokenizer.json']) {
    const whole = read('tokenizer.json', z.looseObject({ added_tokens: z.array(z.unknown()).default([]) }));
    store('tokenizer.json', { ...whole, added_tokens: [...whole.added_tokens, ...added] });
  }
  const config = read(
    'tokenizer_config.json',
    z.looseObject({ added_tokens_decoder: z.looseObject({}).optional() }),
  );
  if (config.added_tokens_decoder) {
    for (const { id, ...token } of added) config.added_tokens_decoder[id] = token;
    store('tokenizer_config.json', config);
  } else if (!contents['tokenizer.json']) {
    const ids = Object.fromEntries(added.map(({ content, id }) => [content, id]));
    store('added_tokens.json', { ...read('added_tokens.json', z.looseObject({})), ...ids });
  }
  return { ...files, contents, vocabulary: Math.max(files.vocabulary, firstId + tokens.length) };
}

/**
 * The tokenizer that makes of running text what ModernBERT's makes of a list of words: pieces with no space in them.
 * Undefined for any other, which marks each word's start either way.
 */
export function withoutSpaces(files: TokenizerFiles): TokenizerFiles | undefined {
  const bytes = files.contents['tokenizer.json'];
  const schema = z.looseObject({
    normalizer: z.unknown(),
    pre_tokenizer: z.looseObject({ type: z.literal('ByteLevel'), add_prefix_space: z.literal(false) }),
  });
  if (!bytes || files.defaultClass !== 'PreTrainedTokenizerFast') return undefined;
  const whole = schema.safeParse(parseJson(files.folder, bytes)).data;
  if (!whole) return undefined;
  // Runs of spaces are added tokens, which are found before the text is split.
  const normalizers = [whole.normalizer, replacing(String.raw`(?<=\S)\s+(?=\S)`)].filter(Boolean);
  const changed = {
    ...whole,
    normalizer: { type: 'Sequence', normalizers },
    pre_tokenizer: { type: 'Sequence', pretokenizers: [{ type: 'WhitespaceSplit' }, whole.pre_tokenizer] },
  };
  return {
    ...files,
    contents: { ...files.contents, 'tokenizer.json': Buffer.from(JSON.stringify(changed)) },
  };
}
