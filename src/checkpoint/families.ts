import type { Architecture } from './types.js';

export const MODEL_TYPES = ['roberta', 'xlm-roberta', 'camembert', 'bert', 'distilbert'] as const;
export type ModelType = (typeof MODEL_TYPES)[number];

const BERT_LAYER = {
  query: 'attention.self.query',
  key: 'attention.self.key',
  value: 'attention.self.value',
  attention_output: 'attention.output.dense',
  attention_norm: 'attention.output.LayerNorm',
  expand: 'intermediate.dense',
  contract: 'output.dense',
  output_norm: 'output.LayerNorm',
};
type LayerModule = keyof typeof BERT_LAYER;

/** What transformers calls a family's classes and modules. */
export interface Family {
  className: string;
  /** Of the encoder's modules. */
  prefix: string;
  layers: string;
  layer: Record<LayerModule, string>;
  sequenceHead: { dense: string; output: string };
}

const ROBERTA: Family = {
  className: 'Roberta',
  prefix: 'roberta',
  layers: 'encoder.layer',
  layer: BERT_LAYER,
  sequenceHead: { dense: 'classifier.dense', output: 'classifier.out_proj' },
};

export const FAMILIES: Record<ModelType, Family> = {
  roberta: ROBERTA,
  'xlm-roberta': { ...ROBERTA, className: 'XLMRoberta' },
  camembert: { ...ROBERTA, className: 'Camembert' },
  bert: {
    className: 'Bert',
    prefix: 'bert',
    layers: 'encoder.layer',
    layer: BERT_LAYER,
    sequenceHead: { dense: 'bert.pooler.dense', output: 'classifier' },
  },
  distilbert: {
    className: 'DistilBert',
    prefix: 'distilbert',
    layers: 'transformer.layer',
    layer: {
      query: 'attention.q_lin',
      key: 'attention.k_lin',
      value: 'attention.v_lin',
      attention_output: 'attention.out_lin',
      attention_norm: 'sa_layer_norm',
      expand: 'ffn.lin1',
      contract: 'ffn.lin2',
      output_norm: 'output_layer_norm',
    },
    sequenceHead: { dense: 'pre_classifier', output: 'classifier' },
  },
};

export interface Parameter {
  /** The engine's name. */
  name: string;
  /** The name in a file. */
  stored: string;
  shape: number[];
}

function weightAndBias(name: string, stored: string, shape: number[]): Parameter[] {
  return [
    { name: `${name}.weight`, stored: `${stored}.weight`, shape },
    { name: `${name}.bias`, stored: `${stored}.bias`, shape: shape.slice(0, 1) },
  ];
}

/** Lazy, so that an absurd layer count in a config fails at the first missing layer. */
export function* modelParameters(family: Family, architecture: Architecture): Generator<Parameter> {
  const { hidden, intermediate, labels } = architecture;
  const embeddings = `${family.prefix}.embeddings`;
  const tables = [
    ['word', 'word_embeddings', architecture.vocabulary],
    ['position', 'position_embeddings', architecture.positions],
    ['type', 'token_type_embeddings', architecture.tokenTypes],
  ] as const;
  for (const [name, stored, rows] of tables) {
    if (rows > 0)
      yield { name: `embeddings.${name}`, stored: `${embeddings}.${stored}.weight`, shape: [rows, hidden] };
  }
  yield* weightAndBias('embeddings.norm', `${embeddings}.LayerNorm`, [hidden]);

  const square = [hidden, hidden];
  const modules: [LayerModule, number[]][] = [
    ['query', square],
    ['key', square],
    ['value', square],
    ['attention_output', square],
    ['attention_norm', [hidden]],
    ['expand', [intermediate, hidden]],
    ['contract', [hidden, intermediate]],
    ['output_norm', [hidden]],
  ];
  for (let layer = 0; layer < architecture.layers; layer++) {
    for (const [name, shape] of modules) {
      const stored = `${family.prefix}.${family.layers}.${layer}.${family.layer[name]}`;
      yield* weightAndBias(`layers.${layer}.${name}`, stored, shape);
    }
  }

  if (architecture.pooling === 'none') {
    yield* weightAndBias('head.output', 'classifier', [labels, hidden]);
  } else {
    yield* weightAndBias('head.dense', family.sequenceHead.dense, square);
    yield* weightAndBias('head.output', family.sequenceHead.output, [labels, hidden]);
  }
}

export function crfParameters({ labels }: Architecture): Parameter[] {
  return [
    { name: 'crf.transitions', stored: 'transitions', shape: [labels, labels] },
    { name: 'crf.start', stored: 'start', shape: [labels] },
  ];
}

/** The name that transformers uses today, for an old one or one without the family's prefix. */
export function modernName(family: Family, stored: string): string {
  const name = stored.replace(/\.gamma$/, '.weight').replace(/\.beta$/, '.bias');
  return /^(embeddings|encoder|transformer|pooler)\./.test(name) ? `${family.prefix}.${name}` : name;
}
