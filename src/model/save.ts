import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EngineScope, type Handle } from '../engine/index.js';
import { formatWordList } from '../formats/index.js';
import { checkOutput, type OutputRules, type Placing, writeWhole } from '../output.js';
import {
  type Manifest,
  MANIFEST_FILE,
  type ModelContent,
  RULES_FILE,
  writeDescription,
  writeModel,
} from '../pretrained/index.js';
import type { ModelState } from './state.js';

export interface SaveOptions {
  /** Replaces a model that acclimate saved there. */
  overwrite?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

/** Whatever a model's folder holds, as this or transformers writes it. Anything else is the user's. */
const MODEL_ENTRIES = [
  /^(members|rules\.csv|vocab\.txt|merges\.txt|spm\.model|sentencepiece\.bpe\.model|\.DS_Store)$/,
  /^(acclimate|config|tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab)\.json$/,
  /^(crf|model(-\d+-of-\d+)?)\.safetensors(\.index\.json)?$/,
];
export const isModelEntry = (name: string) => MODEL_ENTRIES.some((pattern) => pattern.test(name));

function outputRules(overwrite: boolean | undefined): OutputRules {
  const replaceable = (entries: string[]) =>
    entries.some((name) => name === MANIFEST_FILE || name.endsWith('.safetensors')) &&
    entries.every(isModelEntry);
  return { kind: 'folder', overwrite, replaceable };
}

export function checkModelOutput(dir: string, overwrite: boolean | undefined): Promise<void> {
  return checkOutput(dir, outputRules(overwrite));
}

export function manifestOf(state: ModelState): ModelContent['manifest'] {
  const { spec, task, reader, network, origin } = state;
  const maxTokens = reader.maxTokens < spec.architecture.maxTokens ? reader.maxTokens : undefined;
  return {
    task: spec.task,
    temperature: network.temperature,
    ...task.saved(state),
    calibration: state.calibration,
    respaced: reader.respaced,
    runOn: reader.runOn && [...reader.runOn],
    maxTokens,
    ...origin,
    members: [],
  };
}

/** As the manifest lists them: none, unless the model is an ensemble. */
export function membersOf({ network: { members } }: ModelState): Manifest['members'] {
  return members.length === 1
    ? []
    : members.map(({ group }, index) => ({ folder: `members/${index}`, group }));
}

/** Returns what the manifest says of them. */
export async function writeRules(root: string, { rules }: ModelState): Promise<Manifest['rules']> {
  // A file with no rows would not load.
  if (!rules?.list.length) return undefined;
  await writeFile(join(root, RULES_FILE), formatWordList(rules.list), { flush: true });
  return RULES_FILE;
}

export function saveModel(
  state: ModelState,
  dir: string,
  { overwrite, signal }: SaveOptions,
  placing?: Placing,
): Promise<void> {
  const { spec, network, threads } = state;
  const single = manifestOf(state);
  const write = (folder: string, model: Handle<'model'>, manifest: typeof single) =>
    EngineScope.run({ threads, signal }, (scope) => {
      const readTensor = (name: string) => scope.call('readTensor', { model, name });
      return writeModel(folder, spec, { manifest, readTensor }, { signal });
    });

  return writeWhole(dir, { ...outputRules(overwrite), ...placing }, async (root) => {
    const members = membersOf(state);
    const whole = { ...single, rules: await writeRules(root, state), members };
    if (members.length === 0) return write(root, network.members[0].model, whole);
    for (const [index, { folder }] of members.entries()) {
      await mkdir(join(root, folder), { recursive: true });
      // The calibration is of the members' joint scores.
      await write(join(root, folder), network.members[index].model, { ...single, calibration: undefined });
    }
    await writeDescription(root, spec, whole);
  });
}
