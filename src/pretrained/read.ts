import { throwIfAborted } from '../errors.js';
import { type Architecture, type Settings, storedParameters } from '../families/index.js';
import type { TaskName } from '../text/document.js';
import { refuseLeftovers, refuseShortVocabulary, requireSavedFiles } from './completeness.js';
import { type CrfScores, crfWeights, foreignCrf } from './crf.js';
import { corrupt } from './faults.js';
import { type ModelFiles, type Source, subfolder } from './files.js';
import { architectureFor, hasHead, labelsOfHead, taskOfHead } from './head.js';
import { locate, type OpenOptions } from './locate.js';
import { lowRankTerms } from './lora.js';
import { CRF_FILE, type Manifest, MANIFEST_FILE, readManifest } from './manifest.js';
import { lacks, type Parts, readAdapted, readWhole } from './parts.js';
import { defaultTokenizerClass } from './tokenizer/files.js';
import type { TokenizerFiles } from './tokenizer/input.js';
import { withSettings } from './tokenizer/settings.js';
import type { WeightSource } from './types.js';
import { requireTensor } from './weights/tensors.js';

export interface ModelSpec {
  task: TaskName;
  labels: string[];
  /** As in the manifest. It is set once the model's conventions are known. */
  outside?: string | null | undefined;
  architecture: Architecture;
  weights: WeightSource[];
  /** Of a CRF that was trained elsewhere, which `weights` lack. */
  crf?: CrfScores | undefined;
  tokenizer: TokenizerFiles;
  /** Present where acclimate saved the model. */
  manifest?: Manifest | undefined;
  source: Source;
  encoder: Settings;
  /** A bare encoder, whose `weights` lack the head. */
  bare: boolean;
  /** Empty unless the model is an ensemble. The rest then describes its first member. */
  members: (Pick<ModelSpec, 'weights' | 'crf'> & { group: number })[];
  rulesFile?: string | undefined;
}

export interface NewHead {
  task: TaskName;
  labels: string[];
}

export interface ReadModelOptions extends OpenOptions {
  /** What a bare encoder gets. Without it, one is refused. */
  newHead?: NewHead | undefined;
}

function weightsOf(parts: Parts, architecture: Architecture, bare: boolean): WeightSource[] {
  const { tensors, adapter } = parts;
  // A bare encoder may have a part of the head, such as BERT's pooler.
  const parameters = storedParameters(architecture).filter(
    ({ name, stored }) => !bare || !name.startsWith('head.') || tensors.byName.has(stored),
  );
  const weights = parameters.map((parameter) => ({
    name: parameter.name,
    tensor: requireTensor(tensors, parameter),
  }));
  refuseLeftovers(parts, parameters, bare, architecture.reads === 'tokens');
  if (!adapter) return weights;
  const terms = lowRankTerms(adapter.config, adapter.tensors, parameters);
  return weights.map((weight) =>
    terms.has(weight.name) ? { ...weight, lora: terms.get(weight.name) } : weight,
  );
}

async function openSingle(
  files: ModelFiles,
  manifest: Manifest | undefined,
  options: ReadModelOptions,
): Promise<ModelSpec> {
  const crfFile = await files.find(CRF_FILE);
  const adapterFile = await files.find('adapter_config.json');
  const parts = await (adapterFile
    ? readAdapted(files, adapterFile, options)
    : readWhole(files, options.newHead !== undefined));

  const { config, tensors } = parts;
  const newHead = hasHead(tensors) ? undefined : options.newHead;
  const task = newHead?.task ?? taskOfHead(config, tensors.byName);
  const labels = newHead?.labels ?? labelsOfHead(config, task, tensors);
  const architecture = architectureFor(config, task, labels.length);
  const weights = weightsOf(parts, architecture, newHead !== undefined);
  await requireSavedFiles(files, parts, architecture.reads === 'tokens', {
    manifest: manifest !== undefined,
    crf: crfFile !== undefined,
  });
  const { encoder } = config;
  const { vocabulary } = architecture;
  const tokenizer = withSettings({
    ...parts.tokenizer,
    defaultClass: defaultTokenizerClass(encoder),
    vocabulary,
  });
  const mayHaveLostMarkers = manifest?.markers !== undefined && !tensors.savedWith;
  await refuseShortVocabulary(tokenizer, weights[0].tensor, mayHaveLostMarkers);
  const hasCrf = architecture.reads === 'tokens';
  const mayHaveCrf = hasCrf && !crfFile && !newHead;
  const crf = mayHaveCrf ? await foreignCrf(config, tensors, labels.length) : undefined;
  if (crfFile && hasCrf) weights.push(...(await crfWeights(crfFile, architecture)));

  await parts.base?.keep?.();
  return {
    task,
    labels,
    architecture,
    weights,
    crf,
    tokenizer,
    source: files.source,
    encoder,
    bare: newHead !== undefined,
    members: [],
  };
}

async function findManifest(files: ModelFiles) {
  const file = await files.find(MANIFEST_FILE);
  return file === undefined ? undefined : { file, manifest: await readManifest(file) };
}

async function openEnsemble(files: ModelFiles, listed: Manifest['members'], options: OpenOptions) {
  let first: ModelSpec | undefined;
  const members: ModelSpec['members'] = [];
  const shapeOf = ({ architecture, labels }: ModelSpec) => JSON.stringify([architecture, labels]);
  for (const { folder, group } of listed) {
    const own = subfolder(files, folder);
    const member = await openSingle(own, (await findManifest(own))?.manifest, options);
    if (shapeOf(member) !== shapeOf((first ??= member))) {
      throw corrupt(own.place, "This member's config differs from the first member's.");
    }
    members.push({ weights: member.weights, crf: member.crf, group });
  }
  return first && { ...first, members };
}

/** Finds and checks a model, given a folder or a hub name. Of the weights it reads only the headers. */
export async function readModel(name: string, options: ReadModelOptions = {}): Promise<ModelSpec> {
  throwIfAborted(options.signal);
  const files = await locate(name, options);
  const { file: manifestFile, manifest } = (await findManifest(files)) ?? {};
  const spec =
    (await openEnsemble(files, manifest?.members ?? [], options)) ??
    (await openSingle(files, manifest, options));
  if (manifestFile && manifest?.task !== spec.task) {
    throw corrupt(manifestFile, `"task" must be the model's, ${spec.task}.`);
  }
  const rulesFile = manifest?.rules && ((await files.find(manifest.rules)) ?? lacks(files, manifest.rules));
  await files.keep?.();
  throwIfAborted(options.signal);
  return { ...spec, manifest, rulesFile };
}
