// From an exported folder to a model in onnxruntime. Nothing here loads the engine.
import { availableParallelism } from 'node:os';
import { posix } from 'node:path';
import { AcclimateError, throwIfAborted } from '../errors.js';
import { graphFile, type OnnxPrecision, weightsFile } from '../onnx/layout.js';
import { TokenizerThread } from '../pipeline/tokenizer-thread.js';
import { readConfig } from '../pretrained/config.js';
import { corrupt } from '../pretrained/faults.js';
import { folderFiles, type ModelFiles } from '../pretrained/files.js';
import { taskOfHead } from '../pretrained/head.js';
import { architectureFor, type Manifest, MANIFEST_FILE } from '../pretrained/index.js';
import { locate } from '../pretrained/locate.js';
import { CRF_FILE, readManifest } from '../pretrained/manifest.js';
import { defaultTokenizerClass, findTokenizer } from '../pretrained/tokenizer/files.js';
import type { TokenizerFiles } from '../pretrained/tokenizer/input.js';
import { TASKS } from '../tasks/index.js';
import type { LoadOptions } from './options.js';
import { checkKind, openReading, statedConventions } from './reading.js';
import type { ExportState } from './state.js';

type ExportManifest = Manifest & { onnx: OnnxPrecision };

/** Undefined unless `name` is a folder that exportOnnx wrote. */
export async function findExport(name: string): Promise<ExportManifest | undefined> {
  const file = await folderFiles(name).find(MANIFEST_FILE);
  const manifest = file === undefined ? undefined : await readManifest(file);
  return manifest?.onnx && { ...manifest, onnx: manifest.onnx };
}

function lacks({ place }: ModelFiles, name: string): never {
  const message = `The exported model has no ${name}. Copy the whole folder, or export it again.`;
  throw new AcclimateError('MODEL_NOT_FOUND', message, { file: place });
}

const requireFile = async (files: ModelFiles, name: string) => (await files.find(name)) ?? lacks(files, name);

function checkOptions({ onnx }: ExportManifest, { device = 'auto', precision = onnx }: LoadOptions): void {
  if (device !== 'auto' && device !== 'cpu') {
    const message = `An exported model runs on the CPU. For ${device}, load the model that it was exported from.`;
    throw new AcclimateError('DEVICE_UNAVAILABLE', message);
  }
  if (precision !== onnx) {
    const message = `The model was exported in ${onnx}. Leave "precision" out, or export it again.`;
    throw new AcclimateError('OPTION_INVALID', message);
  }
}

async function describe(files: ModelFiles, manifest: ExportManifest) {
  const { task } = manifest;
  const config = await readConfig(await requireFile(files, 'config.json'));
  if (
    taskOfHead(config) !== task ||
    !config.labelCount ||
    config.labelCount < 2 ||
    config.labelCount > 2 ** 20
  )
    throw corrupt(config.file, `This must describe a model for ${task}, with its labels.`);
  const labels = config.labels ?? Array.from({ length: config.labelCount }, (_, index) => `LABEL_${index}`);
  const architecture = architectureFor(config, task, labels.length);
  for (const name of ['tokenizer.json', 'tokenizer_config.json']) await requireFile(files, name);
  const tokenizer: TokenizerFiles = {
    ...((await findTokenizer(files)) ?? lacks(files, 'tokenizer.json')),
    defaultClass: defaultTokenizerClass(config.encoder),
    vocabulary: architecture.vocabulary,
  };
  return { task, labels, architecture, tokenizer, manifest, source: files.source };
}

export async function openExport(
  name: string,
  manifest: ExportManifest,
  options: LoadOptions,
): Promise<ExportState> {
  const { threads = availableParallelism(), signal } = options;
  throwIfAborted(signal);
  checkOptions(manifest, options);
  const [{ OnnxRuntime }, { readCrf }] = await Promise.all([
    import('../onnx/runtime.js'),
    import('../onnx/crf-file.js'),
  ]);
  const files = await locate(name, options);
  const spec = await describe(files, manifest);
  checkKind(spec, options);
  const { labels, architecture } = spec;
  const file = await requireFile(files, graphFile(manifest.onnx));
  await requireFile(files, weightsFile(graphFile(manifest.onnx)));

  const conventions = architecture.reads === 'tokens' ? statedConventions(spec, options) : undefined;
  const rules = options.rules ?? (manifest.rules && (await requireFile(files, manifest.rules)));
  const listed = manifest.members.length > 0 ? manifest.members : [{ folder: '', group: 0 }];
  const withCrf = async ({ folder, group }: (typeof listed)[number]) => ({
    ...(await readCrf(await requireFile(files, posix.join(folder, CRF_FILE)), architecture)),
    group,
  });
  const tagging = conventions && {
    scheme: TASKS[spec.task].labelling(labels, conventions).scheme.tables,
    temperature: manifest.temperature,
    members: await Promise.all(listed.map(withCrf)),
  };

  const runtime = new OnnxRuntime();
  const tokenizer = new TokenizerThread(spec.tokenizer);
  try {
    const [reading] = await Promise.all([
      openReading(spec, tokenizer, conventions, { ...options, rules }),
      runtime.open({ file, threads, labels: labels.length, members: listed.length, tagging }, signal),
    ]);
    return { ...reading, spec, runtime, precision: manifest.onnx, device: 'cpu', threads };
  } catch (error) {
    await Promise.all([tokenizer.release(), runtime.release()]);
    throw error;
  }
}
