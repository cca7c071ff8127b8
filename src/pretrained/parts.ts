// Gathers a model's config, tokenizer and tensors: from its own files or, for an adapter, also from its base's.
import { dirname, resolve } from 'node:path';
import { AcclimateError } from '../errors.js';
import { familyOf } from '../families/index.js';
import type { TaskName } from '../text/document.js';
import { type Config, readConfig } from './config.js';
import { notFineTuned, unsupported } from './faults.js';
import { kindOf, type ModelFiles } from './files.js';
import { storedName } from './head.js';
import { locate, type OpenOptions } from './locate.js';
import { type AdapterConfig, readAdapterConfig, unwrapAdapter } from './lora.js';
import { findTokenizer } from './tokenizer/files.js';
import type { TokenizerFiles } from './tokenizer/input.js';
import { ADAPTER_WEIGHTS, findTensors, MODEL_WEIGHTS } from './weights/files.js';
import { modernName, renamed, type Tensors } from './weights/tensors.js';

/** A model's files, read but not yet checked against each other. */
export interface Parts {
  config: Config;
  tokenizer: Pick<TokenizerFiles, 'folder' | 'contents'>;
  tensors: Tensors;
  adapter?: { config: AdapterConfig; tensors: Tensors };
  base?: ModelFiles;
}

export function lacks(files: ModelFiles, what: string): never {
  const message = `The model has no ${what}. Give a whole model, as save_pretrained() writes it.`;
  throw new AcclimateError('MODEL_NOT_FOUND', message, { file: files.place });
}

const TOKENIZER =
  'tokenizer (tokenizer.json, vocab.txt, vocab.json with merges.txt, or a SentencePiece model)';
const WEIGHTS = 'weights (model.safetensors or pytorch_model.bin)';

async function findConfig(files: ModelFiles): Promise<Config | undefined> {
  const file = await files.find('config.json');
  return file === undefined ? undefined : readConfig(file);
}

function withModernNames({ encoder }: Config, tensors: Tensors): Tensors {
  return renamed(tensors, (name) => modernName(familyOf(encoder), name));
}

// Weights come last, here and below: a wrong model fails before the long download, and a cache that has the
// weights has the rest.
export async function readWhole(files: ModelFiles, mayBeBare: boolean): Promise<Parts> {
  const config = (await findConfig(files)) ?? lacks(files, 'config.json');
  if (config.head === 'none' && !mayBeBare) throw notFineTuned(config.file);
  const tokenizer = (await findTokenizer(files)) ?? lacks(files, TOKENIZER);
  const tensors = (await findTensors(files, MODEL_WEIGHTS)) ?? lacks(files, WEIGHTS);
  return { config, tokenizer, tensors: withModernNames(config, tensors) };
}

async function locateBase(
  { file, base, revision }: AdapterConfig,
  options: OpenOptions,
): Promise<ModelFiles> {
  if (base === undefined)
    throw unsupported(file, 'The adapter names no base. Set "base_model_name_or_path".');
  try {
    for (const folder of [base, resolve(dirname(file), base)]) {
      if ((await kindOf(folder)) === 'folder') return await locate(folder, {});
    }
    return await locate(base, { ...options, revision });
  } catch (error) {
    if (!(error instanceof AcclimateError) || error.code !== 'MODEL_NOT_FOUND') throw error;
    const message = `The adapter's base, "base_model_name_or_path", was not found. ${error.message}`;
    throw new AcclimateError('MODEL_NOT_FOUND', message, { file, cause: error });
  }
}

/** A base's config knows neither the adapter's head nor the tokens that were added for it. */
function configFromBase(config: Config, adapter: Tensors): Config {
  const rowsOf = (task: TaskName, name: string) =>
    adapter.byName.get(storedName(config, task, name))?.shape.at(0);
  const labelCount =
    rowsOf('tagging', 'head.output.weight') ??
    rowsOf('classification', 'head.output.weight') ??
    config.labelCount;
  const vocabulary = rowsOf('tagging', 'embeddings.word') ?? config.encoder.vocab_size;
  const labels = labelCount === config.labelCount ? config.labels : undefined;
  return { ...config, encoder: { ...config.encoder, vocab_size: vocabulary }, labels, labelCount };
}

export async function readAdapted(
  files: ModelFiles,
  adapterFile: string,
  options: OpenOptions,
): Promise<Parts> {
  const adapterConfig = await readAdapterConfig(adapterFile);
  const ownConfig = await findConfig(files);
  const ownTokenizer = await findTokenizer(files);
  const stored = (await findTensors(files, ADAPTER_WEIGHTS)) ?? lacks(files, ADAPTER_WEIGHTS.join(' or '));
  // As in transformers, a whole model beside the adapter is its base in a folder, but not on the hub, where
  // it is mostly the two merged.
  const isFolder = files.source.revision === undefined;
  const ownWeights = ownConfig && isFolder ? await findTensors(files, MODEL_WEIGHTS) : undefined;
  const base = ownWeights ? files : await locateBase(adapterConfig, options);
  const found = ownConfig ?? (await findConfig(base)) ?? lacks(base, 'config.json');
  const tokenizer = ownTokenizer ?? (await findTokenizer(base)) ?? lacks(base, TOKENIZER);
  const baseTensors = ownWeights ?? (await findTensors(base, MODEL_WEIGHTS)) ?? lacks(base, WEIGHTS);

  const own = unwrapAdapter(familyOf(found.encoder), stored);
  const config = { ...(ownConfig ?? configFromBase(found, own)), head: adapterConfig.task ?? found.head };
  const byName = new Map([...withModernNames(config, baseTensors).byName, ...own.byName]);
  const tensors = { file: baseTensors.file, byName };
  const dense = config.head && config.head !== 'none' && storedName(config, config.head, 'head.dense.weight');
  if (dense && !byName.has(dense)) {
    const message = `The adapter was saved without ${dense}, which its base lacks too. Train it again, with that module in "modules_to_save".`;
    throw unsupported(adapterFile, message);
  }
  return { config, tokenizer, tensors, adapter: { config: adapterConfig, tensors: own }, base };
}
