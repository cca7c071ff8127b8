// ModernBERT (Warner et al. 2024): rotary positions, attention that is local in most layers, a gated feed-forward
// half, and a norm before each half.
import { z } from 'zod';
import { Builder, type Names, type Value } from './builder.js';
import { activationOf, commonSettings, type Family, rate, size, unsupported } from './family.js';

const flag = z.boolean().default(false);
const base = z.number().positive();
const rope = z.object({ rope_type: z.string().default('default'), rope_theta: base.optional() }).nullish();

const settings = z.object({
  ...commonSettings,
  max_position_embeddings: size(8192),
  cls_token_id: z.int32().nullish(),
  sep_token_id: z.int32().nullish(),
  vocab_size: size(50368),
  hidden_size: size(768),
  num_hidden_layers: size(22),
  num_attention_heads: size(12),
  intermediate_size: size(1152),
  hidden_activation: z.string().default('gelu'),
  norm_eps: z.number().positive().default(1e-5),
  norm_bias: flag,
  attention_bias: flag,
  mlp_bias: flag,
  embedding_dropout: rate.default(0),
  attention_dropout: rate.default(0),
  mlp_dropout: rate.default(0),
  local_attention: size(128),
  // transformers 5 writes the second of each pair, and reads both.
  global_attn_every_n_layers: size(3),
  layer_types: z.array(z.enum(['full_attention', 'sliding_attention'])).nullish(),
  global_rope_theta: base.default(160_000),
  local_rope_theta: base.nullable().default(10_000),
  rope_parameters: z.object({ full_attention: rope, sliding_attention: rope }).nullish(),
  rope_scaling: z.record(z.string(), z.unknown()).nullish(),
  classifier_pooling: z.enum(['cls', 'mean']).default('cls'),
  classifier_activation: z.string().default('gelu'),
  classifier_bias: flag,
  classifier_dropout: rate.default(0),
});
type Settings = z.output<typeof settings>;

function attention(model: Builder, own: Settings, x: Value, index: number, stored: string): Value {
  const isLocal = own.layer_types
    ? own.layer_types[index] === 'sliding_attention'
    : index % own.global_attn_every_n_layers > 0;
  const rotary = own.rope_parameters?.[isLocal ? 'sliding_attention' : 'full_attention'];
  if (own.rope_scaling ?? (rotary && rotary.rope_type !== 'default'))
    throw unsupported('scaled rotary positions');
  const theta = rotary?.rope_theta ?? (isLocal ? own.local_rope_theta : null) ?? own.global_rope_theta;
  const qkv = model.linear(x, ['qkv', `${stored}.attn.Wqkv`], 3 * x.width, own.attention_bias);
  const rotated = model.block({ kind: 'rotate', heads: own.num_attention_heads, base: theta }, [qkv]);
  return model.attention(rotated, own.attention_dropout, {
    reach: isLocal ? own.local_attention >> 1 : undefined,
  });
}

function layer(model: Builder, own: Settings, input: Value, index: number, narrows: boolean): Value {
  const stored = `model.layers.${index}`;
  const names = (name: string, module: string): Names => [name, `${stored}.${module}`];
  // The embeddings' norm serves the first layer.
  const normed = index === 0 ? input : model.norm(input, names('attention_norm', 'attn_norm'));
  const context = model.units(attention(model, own, normed, index, stored), narrows);
  const attended = model.linear(
    context,
    names('attention_output', 'attn.Wo'),
    input.width,
    own.attention_bias,
  );
  const middle = model.add(
    model.dropout(attended, [own.attention_dropout, 'attentionOutput']),
    model.units(input, narrows),
  );

  const both = model.linear(
    model.norm(middle, names('expand_norm', 'mlp_norm')),
    names('expand', 'mlp.Wi'),
    2 * own.intermediate_size,
    own.mlp_bias,
  );
  const gated = model.block({ kind: 'gate', activation: activationOf(own.hidden_activation) }, [both], {
    width: own.intermediate_size,
  });
  const dropped = model.dropout(gated, [own.mlp_dropout, 'output']);
  return model.add(model.linear(dropped, names('contract', 'mlp.Wo'), input.width, own.mlp_bias), middle);
}

export const modernbert: Family<Settings> = {
  type: 'modernbert',
  className: 'ModernBert',
  tokenizerClass: 'PreTrainedTokenizerFast',
  prefix: 'model',
  encoderNames: /^(embeddings|layers|final_norm)\./,
  settings,
  shortened: (own, layers) => ({ num_hidden_layers: layers, layer_types: own.layer_types?.slice(0, layers) }),
  build(own, head) {
    const {
      vocab_size: vocabulary,
      max_position_embeddings: positions,
      norm_eps: normEpsilon,
      norm_bias: shifts,
    } = own;
    const { hidden_size: hidden, num_attention_heads: heads, num_hidden_layers: layers } = own;
    const model = new Builder({ vocabulary, positions, hidden, heads, layers, normEpsilon, shifts }, head);
    if ((hidden / heads) % 2 !== 0) throw unsupported('heads of an odd size');
    const words = model.block(
      { kind: 'words', weight: model.table(['word', 'model.embeddings.tok_embeddings'], vocabulary, hidden) },
      [],
    );
    model.dropout(model.norm(words, ['norm', 'model.embeddings.norm']), [own.embedding_dropout, 'output']);

    const averages = head.reads === 'sequence' && own.classifier_pooling === 'mean';
    model.eachLayer((input, index, last) => {
      const output = layer(model, own, input, index, last && !averages);
      if (!last) return;
      const normed = model.norm(output, ['final_norm', 'model.final_norm']);
      if (averages) model.block({ kind: 'mean' }, [normed], { rows: 'units' });
    });

    return model.finish('classifier', (x) => {
      const dense = model.linear(x, ['dense', 'head.dense'], hidden, own.classifier_bias);
      const normed = model.norm(model.activate(dense, activationOf(own.classifier_activation)), [
        'norm',
        'head.norm',
      ]);
      return model.dropout(normed, [own.classifier_dropout, 'output']);
    });
  },
};
