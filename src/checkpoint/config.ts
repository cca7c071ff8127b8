// Reads and writes config.json.
import { z } from 'zod';
import { FAMILIES, MODEL_TYPES, type ModelType } from './families.js';
import { corrupt, unsupported } from './faults.js';
import { checked, readJson } from './json.js';
import type { Task } from './types.js';

const size = (fallback: number) => z.int32().positive().default(fallback);
const rate = z.number().min(0).lt(1);

// The defaults are transformers'. Only these keys are saved again, so no stray path or note is passed on.
const sharedSettings = {
  max_position_embeddings: size(512),
  initializer_range: z.number().optional(),
  pad_token_id: z.int32().nullish(),
  bos_token_id: z.int32().nullish(),
  eos_token_id: z.union([z.int32(), z.array(z.int32())]).nullish(),
  tokenizer_class: z.string().nullish(),
};
const bertSettings = z.object({
  ...sharedSettings,
  model_type: z.enum(MODEL_TYPES).exclude(['distilbert']),
  vocab_size: size(30522),
  hidden_size: size(768),
  num_hidden_layers: size(12),
  num_attention_heads: size(12),
  intermediate_size: size(3072),
  hidden_act: z.string().default('gelu'),
  type_vocab_size: size(2),
  layer_norm_eps: z.number().positive().default(1e-12),
  hidden_dropout_prob: rate.default(0.1),
  attention_probs_dropout_prob: rate.default(0.1),
  classifier_dropout: rate.nullish(),
});
const distilbertSettings = z.object({
  ...sharedSettings,
  model_type: z.literal('distilbert'),
  vocab_size: size(30522),
  dim: size(768),
  n_layers: size(6),
  n_heads: size(12),
  hidden_dim: size(3072),
  activation: z.string().default('gelu'),
  dropout: rate.default(0.1),
  attention_dropout: rate.default(0.1),
  seq_classif_dropout: rate.default(0.2),
});

export type BertSettings = z.output<typeof bertSettings>;
export type DistilbertSettings = z.output<typeof distilbertSettings>;
/** The encoder's part of config.json, under transformers' keys. */
export type EncoderSettings = BertSettings | DistilbertSettings;

const scores = z.array(z.number());
const crfSchema = z.object({
  transitions: z.array(scores),
  start_transitions: scores.optional(),
  end_transitions: scores.optional(),
});

const configSchema = z.looseObject({
  model_type: z.string().optional(),
  architectures: z.array(z.string()).nullish(),
  id2label: z.record(z.string(), z.union([z.string(), z.number()])).nullish(),
  num_labels: z.int32().nullish(),
  _num_labels: z.int32().nullish(),
  pruned_heads: z.record(z.string(), z.array(z.unknown())).nullish(),
  auto_map: z.record(z.string(), z.unknown()).nullish(),
  crf_state_dict: crfSchema.nullish(),
});
type RawConfig = z.output<typeof configSchema>;

export interface Config {
  file: string;
  encoder: EncoderSettings;
  /** What `architectures` says; `none` for a bare encoder. */
  head: Task | 'none' | undefined;
  /** Absent where the config has no names, or only transformers' placeholders. */
  labels: string[] | undefined;
  labelCount: number | undefined;
  /** T-NER keeps its CRF here. */
  crf: z.output<typeof crfSchema> | undefined;
  /** Like `storedConfig`'s. Every transformers that writes `dtype` also writes its version. */
  looksLikeOurs: boolean;
}

const SUPPORTED = 'Use a BERT, DistilBERT, RoBERTa, XLM-RoBERTa or CamemBERT tagger or classifier.';

function modelTypeOf(file: string, { model_type: stated, architectures }: RawConfig): ModelType {
  const found = MODEL_TYPES.find((type) =>
    stated === undefined ? architectures?.[0]?.startsWith(`${FAMILIES[type].className}For`) : type === stated,
  );
  if (found) return found;
  if (stated !== undefined)
    throw unsupported(file, `The architecture "${stated}" is not supported. ${SUPPORTED}`);
  throw unsupported(file, `This has no "model_type". Add one of: ${MODEL_TYPES.join(', ')}.`);
}

function headOf(file: string, { architectures }: RawConfig): Config['head'] {
  const name = architectures?.[0];
  if (name === undefined) return undefined;
  const head = /^(?:TF|Flax)?(?:Bert|DistilBert|Roberta|XLMRoberta|Camembert)(.+)$/.exec(name)?.[1] ?? '';
  if (head === 'ForTokenClassification') return 'tagging';
  if (head === 'ForSequenceClassification') return 'classification';
  if (['Model', 'ForMaskedLM', 'ForPreTraining'].includes(head)) return 'none';
  throw unsupported(file, `The architecture "${name}" is not supported. ${SUPPORTED}`);
}

function refuseOtherArithmetic(file: string, raw: RawConfig): void {
  const features = {
    'relative positions': (raw.position_embedding_type ?? 'absolute') !== 'absolute',
    "a decoder's attention": raw.is_decoder === true || raw.add_cross_attention === true,
    'pruned attention heads': Object.values(raw.pruned_heads ?? {}).some((heads) => heads.length > 0),
    'quantised weights': Boolean(raw.quantization_config),
    'a multi-label head': raw.problem_type === 'multi_label_classification',
    'a regression head': raw.problem_type === 'regression',
    'code of its own': Object.keys(raw.auto_map ?? {}).some((name) => name.startsWith('AutoModel')),
  };
  for (const [feature, present] of Object.entries(features)) {
    if (present) throw unsupported(file, `A model with ${feature} is not supported. Choose one without.`);
  }
}

function labelsOf(file: string, { id2label }: RawConfig): string[] | undefined {
  const labels = Object.keys(id2label ?? {}).map((_, index) => {
    const label = id2label?.[index];
    if (label === undefined) throw corrupt(file, `"id2label" has no label ${index}.`);
    return String(label);
  });
  if (new Set(labels).size < labels.length) {
    throw unsupported(file, 'Two labels in "id2label" have the same name. Give each its own.');
  }
  // Old versions of transformers saved two placeholders, whatever the size of the head.
  return labels.every((label, index) => label === `LABEL_${index}`) ? undefined : labels;
}

export async function readConfig(file: string): Promise<Config> {
  const raw = await readJson(file, configSchema);
  const type = modelTypeOf(file, raw);
  const head = headOf(file, raw);
  refuseOtherArithmetic(file, raw);
  const values = { ...(type === 'roberta' && { vocab_size: 50265 }), ...raw, model_type: type };
  const encoder = checked(file, type === 'distilbert' ? distilbertSettings : bertSettings, values);
  const labels = labelsOf(file, raw);
  return {
    file,
    encoder,
    head,
    labels,
    labelCount: labels?.length ?? raw.num_labels ?? raw._num_labels ?? undefined,
    crf: raw.crf_state_dict ?? undefined,
    looksLikeOurs: raw.dtype === 'float32' && raw.transformers_version === undefined,
  };
}

export function storedConfig(
  encoder: EncoderSettings,
  task: Task,
  labels: string[],
): Record<string, unknown> {
  const head = task === 'tagging' ? 'ForTokenClassification' : 'ForSequenceClassification';
  return {
    architectures: [FAMILIES[encoder.model_type].className + head],
    ...encoder,
    dtype: 'float32',
    id2label: Object.fromEntries(labels.entries()),
    label2id: Object.fromEntries(labels.map((label, index) => [label, index])),
  };
}
