import { z } from 'zod';
import type { Family, StoredParameter } from '../families/index.js';
import type { TaskName } from '../text/document.js';
import { FOREIGN_CRF } from './crf.js';
import { corrupt, unsupported } from './faults.js';
import { readJson } from './json.js';
import type { TensorLocation, WeightSource } from './types.js';
import { modernName, renamed, requireTensor, type Tensors } from './weights/tensors.js';

const rank = z.int32().positive();
const adapterSchema = z.looseObject({
  peft_type: z.string(),
  task_type: z.string().nullish(),
  base_model_name_or_path: z.string().nullish(),
  revision: z.string().nullish(),
  r: rank.default(8),
  lora_alpha: z.number().default(8),
  use_rslora: z.boolean().nullish(),
  rank_pattern: z.record(z.string(), rank).nullish(),
  alpha_pattern: z.record(z.string(), z.number()).nullish(),
  init_lora_weights: z.union([z.boolean(), z.string()]).nullish(),
});

/** With any of these, an adapter is more than a low-rank term added to the base's weights. */
const VARIANTS = [
  'use_dora',
  'use_qalora',
  'use_bdlora',
  'lora_bias',
  'alora_invocation_tokens',
  'arrow_config',
  'kasa_config',
  'layer_replication',
  'target_parameters',
  'trainable_token_indices',
];
/** The other initialisations, such as PiSSA's, also change the base's weights. */
const PLAIN_INITIALISATIONS = ['gaussian', 'eva', 'orthogonal'];
const MERGE_FIRST = 'Merge it in Python with merge_and_unload(), and save the result with save_pretrained().';

export interface AdapterConfig {
  file: string;
  base: string | undefined;
  revision: string | undefined;
  task: TaskName | undefined;
  /** For a module under transformers' name. */
  sizeOf(module: string): { rank: number; scale: number };
}

/** PEFT's rule: a pattern matches the end of a module's name, from the start or from a dot. */
function byPattern(
  file: string,
  patterns: Record<string, number>,
  fallback: number,
): (module: string) => number {
  try {
    const rules = Object.entries(patterns).map(([key, value]) => ({
      test: new RegExp(`^(.*\\.)?(${key})$`),
      value,
    }));
    return (module) => rules.find(({ test }) => test.test(module))?.value ?? fallback;
  } catch {
    throw unsupported(file, `A rank or alpha pattern could not be read. ${MERGE_FIRST}`);
  }
}

export async function readAdapterConfig(file: string): Promise<AdapterConfig> {
  const raw = await readJson(file, adapterSchema);
  const refuse = (feature: string) =>
    unsupported(file, `An adapter with ${feature} is not supported. ${MERGE_FIRST}`);
  if (raw.peft_type !== 'LORA') throw refuse(`peft_type "${raw.peft_type}"`);
  const variant = VARIANTS.find((key) => (Array.isArray(raw[key]) ? raw[key].length > 0 : raw[key]));
  if (variant) throw refuse(variant);
  if (typeof raw.init_lora_weights === 'string' && !PLAIN_INITIALISATIONS.includes(raw.init_lora_weights)) {
    throw refuse(`init_lora_weights "${raw.init_lora_weights}"`);
  }
  const rankOf = byPattern(file, raw.rank_pattern ?? {}, raw.r);
  const alphaOf = byPattern(file, raw.alpha_pattern ?? {}, raw.lora_alpha);
  return {
    file,
    base: raw.base_model_name_or_path || undefined,
    revision: raw.revision ?? undefined,
    task:
      raw.task_type === 'TOKEN_CLS' ? 'tagging' : raw.task_type === 'SEQ_CLS' ? 'classification' : undefined,
    sizeOf(module) {
      const rank = rankOf(module);
      return { rank, scale: alphaOf(module) / (raw.use_rslora ? Math.sqrt(rank) : rank) };
    },
  };
}

/** An adapter's tensors under the names of the model's own, without the marks of PEFT's wrappers. */
export function unwrapAdapter(family: Family, { file, byName }: Tensors): Tensors {
  // An `original_module` is the base's copy of a module that the adapter replaces.
  const own = new Map([...byName].filter(([name]) => !name.includes('.original_module.')));
  const wrappers = /^base_model\.model\.|\.(base_layer|modules_to_save|default)(?=\.|$)/g;
  return renamed({ file, byName: own }, (name) => modernName(family, name.replace(wrappers, '')));
}

function transposed(tensor: TensorLocation): TensorLocation {
  return { ...tensor, shape: tensor.shape.toReversed(), strides: tensor.strides.toReversed() };
}

/** The low-rank term of each parameter that has one. Every tensor of the adapter must find a use. */
export function lowRankTerms(
  config: AdapterConfig,
  tensors: Tensors,
  parameters: StoredParameter[],
): Map<string, WeightSource['lora']> {
  const unused = new Set([...tensors.byName.keys()].filter((name) => !FOREIGN_CRF.test(name)));
  const take = (stored: string, shape: number[]) => {
    unused.delete(stored);
    return requireTensor(tensors, { stored, shape });
  };
  const terms = new Map<string, WeightSource['lora']>();
  for (const { name, stored, shape } of parameters) {
    unused.delete(stored);
    if (shape.length !== 2) continue;
    const [rows, columns] = shape;
    const module = stored.replace(/\.weight$/, '');
    const { rank, scale } = config.sizeOf(module);
    if (unused.has(`${module}.lora_A.weight`) || unused.has(`${module}.lora_B.weight`)) {
      const up = take(`${module}.lora_B.weight`, [rows, rank]);
      terms.set(name, { up, down: take(`${module}.lora_A.weight`, [rank, columns]), scale });
    } else if (unused.has(`${module}.lora_embedding_A`)) {
      // For a table, PEFT adds the transpose of B · A.
      const up = transposed(take(`${module}.lora_embedding_A`, [rank, rows]));
      terms.set(name, { up, down: transposed(take(`${module}.lora_embedding_B`, [columns, rank])), scale });
    }
  }
  const [first] = unused;
  if (unused.size > 0) {
    throw unsupported(tensors.file, `The base model has no place for the adapter's ${first}. ${MERGE_FIRST}`);
  }
  if (terms.size === 0) throw corrupt(tensors.file, 'The adapter has no LoRA weights.');
  return terms;
}
