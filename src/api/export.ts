import { mkdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { EngineScope } from '../engine/index.js';
import { refuseOverlap } from '../formats/overlap.js';
import { modelSchema, withModel } from '../model/lend.js';
import type { Model } from '../model/model.js';
import { type LoadOptions, loadShape } from '../model/options.js';
import { isModelEntry, manifestOf, membersOf, writeRules } from '../model/save.js';
import type { ModelState } from '../model/state.js';
import { graphFile, ONNX_FOLDER, type OnnxPrecision, readerSettings, weightsFile } from '../onnx/layout.js';
import { parseOptions } from '../options.js';
import { checkOutput, type OutputRules, writeWhole } from '../output.js';
import { MANIFEST_FILE, writeDescription } from '../pretrained/index.js';
import { CRF_FILE } from '../pretrained/manifest.js';

export interface ExportOptions extends Omit<LoadOptions, 'precision'> {
  model: string | Model;
  /** A folder. It appears whole or not at all. */
  output: string;
  /** Rounds the weights and the layers' products to 8 bits. */
  int8?: boolean | undefined;
  /** Replaces an earlier export there. */
  overwrite?: boolean | undefined;
}

export interface ExportResult {
  /** The path of the graph. */
  file: string;
  precision: OnnxPrecision;
  /** Of its weights. */
  bytes: number;
}

const schema = z
  .strictObject({
    model: modelSchema,
    output: z.string().min(1),
    int8: z.boolean().optional(),
    overwrite: z.boolean().optional(),
    ...loadShape,
  })
  .omit({ precision: true });

/** A model cannot be had back from its export, so none is ever replaced by one. */
function isExport(entries: string[]): boolean {
  const belongs = (name: string) =>
    name === ONNX_FOLDER || name === CRF_FILE || (isModelEntry(name) && !name.endsWith('.safetensors'));
  return entries.includes(ONNX_FOLDER) && entries.includes(MANIFEST_FILE) && entries.every(belongs);
}

async function writeExport(root: string, state: ModelState, precision: OnnxPrecision, signal?: AbortSignal) {
  const [{ writeGraph }, { writeCrf }] = await Promise.all([
    import('../onnx/write.js'),
    import('../onnx/crf-file.js'),
  ]);
  const { spec, network, reader, threads } = state;
  const { architecture } = spec;
  const listed = membersOf(state);
  await mkdir(join(root, ONNX_FOLDER));
  await EngineScope.run({ threads, signal }, async (scope) => {
    const members = network.members.map(
      ({ model }) =>
        (name: string) =>
          scope.call('readTensor', { model, name }),
    );
    const content = {
      architecture,
      members,
      sharedDepth: network.sharedDepth,
      int8: precision === 'int8',
      signal,
    };
    await writeGraph(join(root, graphFile(precision)), content);
    if (architecture.reads !== 'tokens') return;
    for (const [index, read] of members.entries()) {
      const folder = join(root, listed.at(index)?.folder ?? '');
      await mkdir(folder, { recursive: true });
      await writeCrf(join(folder, CRF_FILE), architecture, read);
    }
  });
  for (const [name, data] of Object.entries(await reader.tokenizer.portableFiles(reader.maxTokens)))
    await writeFile(join(root, name), data, { flush: true });
  // With no head to count them by, labels that are only placeholders need their number stated.
  const encoder = { ...spec.encoder, num_labels: architecture.labels, ...readerSettings(precision) };
  const rules = await writeRules(root, state);
  await writeDescription(
    root,
    { ...spec, encoder },
    { ...manifestOf(state), rules, members: listed, onnx: precision },
  );
}

/** Writes a model as ONNX, which load() runs without the engine. */
export async function exportOnnx(options: ExportOptions): Promise<ExportResult> {
  const { model, output, int8, overwrite, ...loading } = parseOptions(schema, options);
  const precision = int8 ? 'int8' : 'fp32';
  const rules: OutputRules = { kind: 'folder', overwrite, replaceable: isExport };
  // A loaded model is borrowed at once, so that its owner may dispose of it.
  const check = () =>
    refuseOverlap(output, { model, rules: loading.rules }).then(() => checkOutput(output, rules));
  if (typeof model === 'string') await check();
  await withModel(model, loading, async (state) => {
    await check();
    await writeWhole(output, rules, (root) => writeExport(root, state, precision, loading.signal));
  });
  const file = join(output, graphFile(precision));
  return { file, precision, bytes: (await stat(weightsFile(file))).size };
}
