import { dirname, resolve } from 'node:path';
import { AcclimateError, throwIfAborted } from '../errors.js';
import { architectureOf, type Config, type EncoderSettings, readConfig } from './config.js';
import { crfParameters, FAMILIES, modelParameters, modernName, type Parameter } from './families.js';
import { corrupt, notFineTuned, unsupported } from './faults.js';
import { kindOf, type ModelFiles, type Source, subfolder } from './files.js';
import { hasHead, inferTask, labelsOfHead } from './head.js';
import { locate, type OpenOptions } from './locate.js';
import { type AdapterConfig, lowRankTerms, readAdapterConfig, unwrapAdapter } from './lora.js';
import { CRF_FILE, type Manifest, MANIFEST_FILE, readManifest } from './manifest.js';
import { readSafetensors } from './safetensors.js';
import { renamed, requireTensor, type Tensors } from './tensors.js';
import { defaultTokenizerClass, findTokenizer } from './tokenizer-files.js';
import type { TokenizerFiles } from './tokenizer.js';
import type { Architecture, Task, WeightSource } from './types.js';
import { ADAPTER_WEIGHTS, findTensors, MODEL_WEIGHTS } from './weight-files.js';

export interface Checkpoint {
  task: Task;
  labels: string[];
  architecture: Architecture;
  weights: WeightSource[];
  /** The longest sequence, with its opening and closing tokens. */
  maxTokens: number;
  tokenizer: TokenizerFiles;
  /** Present where acclimate saved the model. */
  manifest?: Manifest | undefined;
  source: Source;
  encoder: EncoderSettings;
  /** A bare encoder, whose `weights` lack the head. */
  bare: boolean;
  /** Empty unless the model is an ensemble. The rest then describes its first member. */
  members: { weights: WeightSource[]; group: number }[];
  rulesFile?: string | undefined;
}

export interface NewHead {
  task: Task;
  labels: string[];
}

export interface CheckpointOptions extends OpenOptions {
  /** What a bare encoder gets. Without it, one is refused. */
  newHead?: NewHead | undefined;
}

/** A model's files, read but not yet checked against each other. */
interface Parts {
  config: Config;
  tokenizer: Pick<TokenizerFiles, 'folder' | 'contents'>;
  tensors: Tensors;
  adapter?: { config: AdapterConfig; tensors: Tensors };
  base?: ModelFiles;
}

function lacks(files: ModelFiles, what: string): never {
  const message = `The model has no ${what}. Give a whole model, as save_pretrained() writes it.`;
  throw new AcclimateError('MODEL_NOT_FOUND', message, { file: files.place });
}

const TOKENIZER = 'tokenizer (tokenizer.json, vocab.txt, or vocab.json with merges.txt)';
const WEIGHTS = 'weights (model.safetensors or pytorch_model.bin)';

async function findConfig(files: ModelFiles): Promise<Config | undefined> {
  const file = await files.find('config.json');
  return file === undefined ? undefined : readConfig(file);
}

function withModernNames({ encoder }: Config, tensors: Tensors): Tensors {
  return renamed(tensors, (name) => modernName(FAMILIES[encoder.model_type], name));
}

// Weights come last, here and below: a wrong model fails before the long download, and a cache that has the
// weights has the rest.
async function readWhole(files: ModelFiles, mayBeBare: boolean): Promise<Parts> {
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
  const { prefix, sequenceHead } = FAMILIES[config.encoder.model_type];
  const rowsOf = (module: string) => adapter.byName.get(`${module}.weight`)?.shape.at(0);
  const labelCount = rowsOf('classifier') ?? rowsOf(sequenceHead.output) ?? config.labelCount;
  const vocabulary = rowsOf(`${prefix}.embeddings.word_embeddings`) ?? config.encoder.vocab_size;
  const labels = labelCount === config.labelCount ? config.labels : undefined;
  return { ...config, encoder: { ...config.encoder, vocab_size: vocabulary }, labels, labelCount };
}

async function readAdapted(files: ModelFiles, adapterFile: string, options: OpenOptions): Promise<Parts> {
  const adapterConfig = await readAdapterConfig(adapterFile);
  const ownConfig = await findConfig(files);
  const ownTokenizer = await findTokenizer(files);
  const stored = (await findTensors(files, ADAPTER_WEIGHTS)) ?? lacks(files, ADAPTER_WEIGHTS.join(' or '));
  // As in transformers, a whole model in the adapter's own folder is its base.
  const ownWeights = ownConfig && (await findTensors(files, MODEL_WEIGHTS));
  const base = ownWeights ? files : await locateBase(adapterConfig, options);
  const found = ownConfig ?? (await findConfig(base)) ?? lacks(base, 'config.json');
  const tokenizer = ownTokenizer ?? (await findTokenizer(base)) ?? lacks(base, TOKENIZER);
  const baseTensors = ownWeights ?? (await findTensors(base, MODEL_WEIGHTS)) ?? lacks(base, WEIGHTS);

  const own = unwrapAdapter(FAMILIES[found.encoder.model_type], stored);
  const config = { ...(ownConfig ?? configFromBase(found, own)), head: adapterConfig.task ?? found.head };
  const byName = new Map([...withModernNames(config, baseTensors).byName, ...own.byName]);
  const tensors = { file: baseTensors.file, byName };
  return { config, tokenizer, tensors, adapter: { config: adapterConfig, tensors: own }, base };
}

function weightsOf(
  { config, tensors, adapter }: Parts,
  architecture: Architecture,
  bare: boolean,
): WeightSource[] {
  const parameters: Parameter[] = [];
  const weights: WeightSource[] = [];
  for (const parameter of modelParameters(FAMILIES[config.encoder.model_type], architecture)) {
    // BERT's pooler is part of a classifier's head, and a bare encoder may have it.
    if (bare && parameter.name.startsWith('head.') && !tensors.byName.has(parameter.stored)) continue;
    weights.push({ name: parameter.name, tensor: requireTensor(tensors, parameter) });
    parameters.push(parameter);
  }
  if (!adapter) return weights;
  const terms = lowRankTerms(adapter.config, adapter.tensors, parameters);
  return weights.map((weight) =>
    terms.has(weight.name) ? { ...weight, lora: terms.get(weight.name) } : weight,
  );
}

async function crfWeights(file: string, architecture: Architecture): Promise<WeightSource[]> {
  const tensors = await readSafetensors(file);
  return crfParameters(architecture).map((parameter) => ({
    name: parameter.name,
    tensor: requireTensor(tensors, parameter),
  }));
}

async function openSingle(files: ModelFiles, options: CheckpointOptions): Promise<Checkpoint> {
  const crfFile = await files.find(CRF_FILE);
  const adapterFile = await files.find('adapter_config.json');
  const parts = await (adapterFile
    ? readAdapted(files, adapterFile, options)
    : readWhole(files, options.newHead !== undefined));

  const { config, tensors } = parts;
  const newHead = hasHead(tensors) ? undefined : options.newHead;
  const stated = config.head === 'none' ? undefined : config.head;
  const task = newHead?.task ?? stated ?? inferTask(config, tensors);
  const labels = newHead?.labels ?? labelsOfHead(config, task, tensors);
  const architecture = architectureOf(config, task, labels.length);
  const weights = weightsOf(parts, architecture, newHead !== undefined);
  if (crfFile && task === 'tagging') weights.push(...(await crfWeights(crfFile, architecture)));

  await parts.base?.keep?.();
  const { encoder } = config;
  return {
    task,
    labels,
    architecture,
    weights,
    maxTokens: architecture.positions - architecture.firstPosition,
    tokenizer: {
      ...parts.tokenizer,
      defaultClass: defaultTokenizerClass(encoder),
      vocabulary: architecture.vocabulary,
    },
    source: files.source,
    encoder,
    bare: newHead !== undefined,
    members: [],
  };
}

async function openEnsemble(files: ModelFiles, listed: Manifest['members'], options: OpenOptions) {
  let first: Checkpoint | undefined;
  const members: Checkpoint['members'] = [];
  const shapeOf = ({ architecture, labels }: Checkpoint) => JSON.stringify([architecture, labels]);
  for (const { folder, group } of listed) {
    const own = subfolder(files, folder);
    const member = await openSingle(own, options);
    if (shapeOf(member) !== shapeOf((first ??= member))) {
      throw corrupt(own.place, "This member's config differs from the first member's.");
    }
    members.push({ weights: member.weights, group });
  }
  return first && { ...first, members };
}

/** Finds and checks a model, given a folder or a hub name. Of the weights it reads only the headers. */
export async function openCheckpoint(name: string, options: CheckpointOptions = {}): Promise<Checkpoint> {
  throwIfAborted(options.signal);
  const files = await locate(name, options);
  const manifestFile = await files.find(MANIFEST_FILE);
  const manifest = manifestFile === undefined ? undefined : await readManifest(manifestFile);
  const checkpoint =
    (await openEnsemble(files, manifest?.members ?? [], options)) ?? (await openSingle(files, options));
  if (manifestFile && manifest?.task !== checkpoint.task) {
    throw corrupt(manifestFile, `"task" must be the model's, ${checkpoint.task}.`);
  }
  const rulesFile = manifest?.rules && ((await files.find(manifest.rules)) ?? lacks(files, manifest.rules));
  await files.keep?.();
  throwIfAborted(options.signal);
  return { ...checkpoint, manifest, rulesFile };
}
