import { z } from 'zod';
import { FAMILIES, MODEL_TYPES, type ModelType } from './families.js';
import { corrupt, unsupported } from './faults.js';
import { checked, readJson } from './json.js';
import type { Architecture, Task } from './types.js';

const ACTIVATIONS = new Map<string, Architecture['activation']>([
  ['gelu', 'gelu'],
  ['gelu_python', 'gelu'],
  ['gelu_new', 'gelu-tanh'],
  ['gelu_fast', 'gelu-tanh'],
  ['gelu_accurate', 'gelu-tanh'],
  ['gelu_pytorch_tanh', 'gelu-tanh'],
  ['gelu_python_tanh', 'gelu-tanh'],
  ['relu', 'relu'],
]);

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

/** The encoder's part of config.json, under transformers' keys. */
export type EncoderSettings = z.output<typeof bertSettings> | z.output<typeof distilbertSettings>;

const configSchema = z.looseObject({
  model_type: z.string().optional(),
  architectures: z.array(z.string()).nullish(),
  id2label: z.record(z.string(), z.union([z.string(), z.number()])).nullish(),
  num_labels: z.int32().nullish(),
  _num_labels: z.int32().nullish(),
  pruned_heads: z.record(z.string(), z.array(z.unknown())).nullish(),
  auto_map: z.record(z.string(), z.unknown()).nullish(),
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
  };
}

function activationOf(file: string, name: string): Architecture['activation'] {
  const activation = ACTIVATIONS.get(name);
  if (activation) return activation;
  throw unsupported(file, `The activation "${name}" is not supported. Choose a model with GELU or ReLU.`);
}

type Body = Omit<Architecture, 'vocabulary' | 'positions' | 'labels'>;

function bertBody(file: string, settings: z.output<typeof bertSettings>, sequence: boolean): Body {
  const isRoberta = settings.model_type !== 'bert';
  const hidden = settings.hidden_dropout_prob;
  const head = settings.classifier_dropout ?? hidden;
  return {
    firstPosition: isRoberta ? (settings.pad_token_id ?? 1) + 1 : 0,
    tokenTypes: settings.type_vocab_size,
    hidden: settings.hidden_size,
    intermediate: settings.intermediate_size,
    layers: settings.num_hidden_layers,
    heads: settings.num_attention_heads,
    activation: activationOf(file, settings.hidden_act),
    normEpsilon: settings.layer_norm_eps,
    pooling: sequence ? 'tanh' : 'none',
    dropout: {
      embeddings: hidden,
      attention: settings.attention_probs_dropout_prob,
      attentionOutput: hidden,
      feedForward: hidden,
      pooling: sequence && isRoberta ? head : 0,
      head,
    },
  };
}

function distilbertBody(
  file: string,
  settings: z.output<typeof distilbertSettings>,
  sequence: boolean,
): Body {
  return {
    firstPosition: 0,
    tokenTypes: 0,
    hidden: settings.dim,
    intermediate: settings.hidden_dim,
    layers: settings.n_layers,
    heads: settings.n_heads,
    activation: activationOf(file, settings.activation),
    normEpsilon: 1e-12,
    pooling: sequence ? 'relu' : 'none',
    dropout: {
      embeddings: settings.dropout,
      attention: settings.attention_dropout,
      attentionOutput: 0,
      feedForward: settings.dropout,
      pooling: 0,
      head: sequence ? settings.seq_classif_dropout : settings.dropout,
    },
  };
}

export function architectureOf({ file, encoder }: Config, task: Task, labels: number): Architecture {
  const sequence = task === 'classification';
  const body =
    encoder.model_type === 'distilbert'
      ? distilbertBody(file, encoder, sequence)
      : bertBody(file, encoder, sequence);
  const positions = encoder.max_position_embeddings;
  if (body.hidden % body.heads !== 0) {
    throw corrupt(file, `A hidden size of ${body.hidden} cannot be split among ${body.heads} heads.`);
  }
  if (body.firstPosition < 0 || positions - body.firstPosition < 3) {
    throw corrupt(file, '"max_position_embeddings" and "pad_token_id" leave no room for text.');
  }
  return { vocabulary: encoder.vocab_size, positions, labels, ...body };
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
