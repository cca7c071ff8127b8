import { dirname } from 'node:path';
import { z } from 'zod';
import type { EncoderSettings } from './config.js';
import { FAMILIES } from './families.js';
import type { ModelFiles } from './files.js';
import { checked, formatJson, parseJson, readBytes } from './json.js';
import type { TokenizerFileName, TokenizerFiles } from './tokenizer.js';

type Found = Pick<TokenizerFiles, 'folder' | 'contents'>;

/** In order of preference. */
const VOCABULARIES: TokenizerFileName[][] = [['tokenizer.json'], ['vocab.json', 'merges.txt'], ['vocab.txt']];
const SETTINGS: TokenizerFileName[] = [
  'tokenizer_config.json',
  'special_tokens_map.json',
  'added_tokens.json',
];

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

export function defaultTokenizerClass(encoder: EncoderSettings): string {
  return encoder.tokenizer_class ?? `${FAMILIES[encoder.model_type].className}Tokenizer`;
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
