// BERT (Devlin et al. 2019), and the parts that its descendants share: a norm after each half of a layer.
import { z } from 'zod';
import type { Activation, Architecture, Head } from './blocks.js';
import { Builder, type Names, type Sizes, type Value } from './builder.js';
import { activationOf, commonSettings, type Family, rate, size } from './family.js';

export const bertSettings = z.object({
  ...commonSettings,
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
export type BertSettings = z.output<typeof bertSettings>;

export function bertBuilder(settings: BertSettings, head: Head, more: Partial<Sizes> = {}): Builder {
  const {
    vocab_size: vocabulary,
    max_position_embeddings: positions,
    layer_norm_eps: normEpsilon,
  } = settings;
  const { hidden_size: hidden, num_attention_heads: heads, num_hidden_layers: layers } = settings;
  return new Builder({ vocabulary, positions, hidden, heads, layers, normEpsilon, ...more }, head);
}

/** dropout(LayerNorm(word + position + the first token type)) */
export function embeddings(
  model: Builder,
  stored: string,
  types: number,
  dropout: number,
  width = model.sizes.hidden,
): Value {
  const table = (name: string, own: string, rows: number) =>
    model.table([name, `${stored}.${own}_embeddings`], rows, width);
  const words = model.block({ kind: 'words', weight: table('word', 'word', model.sizes.vocabulary) }, [], {
    width,
  });
  const residual = model.block(
    { kind: 'positions', weight: table('position', 'position', model.sizes.positions) },
    [],
    { width },
  );
  const bias = types > 0 ? table('type', 'token_type', types) : undefined;
  return model.dropout(model.norm(words, ['norm', `${stored}.LayerNorm`], { residual, bias }), [
    dropout,
    'output',
  ]);
}

const MODULES = {
  query: 'attention.self.query',
  key: 'attention.self.key',
  value: 'attention.self.value',
  attention_output: 'attention.output.dense',
  attention_norm: 'attention.output.LayerNorm',
  expand: 'intermediate.dense',
  contract: 'output.dense',
  output_norm: 'output.LayerNorm',
};

export interface Layer {
  /** Where a file's names for its modules are not BERT's. */
  modules?: Partial<typeof MODULES>;
  intermediate: number;
  activation: Activation;
  dropout: { attention: number; attentionOutput: number; output: number };
  /** In place of plain attention. */
  attend?: (qkv: ReturnType<Builder['linears']>) => Value;
}

export function layerOf(settings: BertSettings): Layer {
  const { hidden_dropout_prob: output, attention_probs_dropout_prob: attention } = settings;
  const activation = activationOf(settings.hidden_act);
  return {
    intermediate: settings.intermediate_size,
    activation,
    dropout: { attention, attentionOutput: output, output },
  };
}

export function layer(model: Builder, input: Value, stored: string, last: boolean, own: Layer): Value {
  const { dropout } = own;
  const attend: Layer['attend'] = own.attend ?? (({ value }) => model.attention(value, dropout.attention));
  const names = (name: keyof typeof MODULES): Names => [
    name,
    `${stored}.${own.modules?.[name] ?? MODULES[name]}`,
  ];
  const context = attend(
    model.linears(input, 'qkv', [names('query'), names('key'), names('value')], input.width),
  );
  const attended = model.linear(model.units(context, last), names('attention_output'), input.width);
  const residual = model.units(input, last);
  const middle = model.norm(attended, names('attention_norm'), {
    residual,
    dropout: [dropout.attentionOutput, 'attentionOutput'],
  });
  const expanded = model.activate(model.linear(middle, names('expand'), own.intermediate), own.activation);
  const contracted = model.linear(expanded, names('contract'), input.width);
  return model.norm(contracted, names('output_norm'), {
    residual: middle,
    dropout: [dropout.output, 'output'],
  });
}

export function layers(model: Builder, stored: string, own: Layer): void {
  model.eachLayer((input, index, last) => layer(model, input, `${stored}.${index}`, last, own));
}

/** A sequence head's dense layer, the dropout before it, and the names in a file. */
interface Pooler {
  dense: string;
  output?: string;
  activation: Activation;
  dropout?: number;
}

export function head(model: Builder, dropout: number, pooler: Pooler): Architecture {
  if (model.head.reads === 'tokens')
    return model.finish('classifier', (x) => model.dropout(x, [dropout, 'output']));
  return model.finish(pooler.output ?? 'classifier', (x) => {
    const dense = model.linear(
      model.dropout(x, [pooler.dropout ?? 0, 'pooling']),
      ['dense', pooler.dense],
      x.width,
    );
    return model.dropout(model.activate(dense, pooler.activation), [dropout, 'output']);
  });
}

export const headDropout = (settings: BertSettings) =>
  settings.classifier_dropout ?? settings.hidden_dropout_prob;

export const bert: Family<BertSettings> = {
  type: 'bert',
  className: 'Bert',
  tokenizerClass: 'BertTokenizer',
  prefix: 'bert',
  encoderNames: /^(embeddings|encoder|pooler)\./,
  settings: bertSettings,
  build(settings, wanted) {
    const model = bertBuilder(settings, wanted);
    embeddings(model, 'bert.embeddings', settings.type_vocab_size, settings.hidden_dropout_prob);
    layers(model, 'bert.encoder.layer', layerOf(settings));
    return head(model, headDropout(settings), { dense: 'bert.pooler.dense', activation: 'tanh' });
  },
};
