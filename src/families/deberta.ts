// DeBERTa-v2 and v3 (He et al. 2021): BERT, whose attention also compares each token with its distance from the other.
import { z } from 'zod';
import { bertBuilder, bertSettings, head, layer, layerOf } from './bert.js';
import type { Builder, Value } from './builder.js';
import { activationOf, type Family, rate, size, unsupported } from './family.js';

const settings = bertSettings.omit({ classifier_dropout: true }).extend({
  vocab_size: size(128100),
  hidden_size: size(1536),
  num_hidden_layers: size(24),
  num_attention_heads: size(24),
  intermediate_size: size(6144),
  type_vocab_size: z.int32().min(0).default(0),
  layer_norm_eps: z.number().positive().default(1e-7),
  embedding_size: z.int32().positive().optional(),
  attention_head_size: z.int32().optional(),
  position_biased_input: z.boolean().default(true),
  relative_attention: z.boolean().default(false),
  max_relative_positions: z.int32().default(-1),
  position_buckets: z.int32().default(-1),
  pos_att_type: z.union([z.string(), z.array(z.string())]).nullish(),
  share_att_key: z.boolean().default(false),
  norm_rel_ebd: z.string().default('none'),
  conv_kernel_size: z.int32().default(0),
  conv_groups: z.int32().default(1),
  conv_act: z.string().default('tanh'),
  pooler_hidden_act: z.string().default('gelu'),
  pooler_dropout: rate.default(0),
  cls_dropout: rate.nullish(),
});
type Settings = z.output<typeof settings>;

/** Near distances have a row each, and far ones share rows on a logarithmic scale. In fp32, as in transformers. */
function rowOf(distance: number, buckets: number, farthest: number, span: number): number {
  const [near, f] = [buckets >> 1, Math.fround];
  const share = f(f(Math.log(f(Math.abs(distance) / near))) / f(Math.log(f((farthest - 1) / near))));
  const isFar = buckets > 0 && Math.abs(distance) > near;
  const bucket = isFar ? Math.sign(distance) * (Math.ceil(f(share * (near - 1))) + near) : distance;
  return Math.min(Math.max(bucket + span, 0), 2 * span - 1);
}

function embeddings(model: Builder, own: Settings): void {
  const width = own.embedding_size ?? own.hidden_size;
  const table = (name: string, stored: string, rows: number) =>
    model.table([name, `deberta.embeddings.${stored}_embeddings`], rows, width);
  let x = model.block({ kind: 'words', weight: table('word', 'word', own.vocab_size) }, [], { width });
  if (own.position_biased_input)
    x = model.add(
      x,
      model.block(
        { kind: 'positions', weight: table('position', 'position', own.max_position_embeddings) },
        [],
        { width },
      ),
    );
  if (own.type_vocab_size > 0)
    x = model.add(
      x,
      model.block({ kind: 'types', weight: table('type', 'token_type', own.type_vocab_size) }, [], { width }),
    );
  if (width !== own.hidden_size)
    x = model.linear(x, ['project', 'deberta.embeddings.embed_proj'], own.hidden_size, false);
  model.dropout(model.norm(x, ['norm', 'deberta.embeddings.LayerNorm']), [own.hidden_dropout_prob, 'output']);
}

/** The table is of the embeddings' stage, and trains with it. Returns what reads it in a layer. */
function distances(model: Builder, own: Settings): () => Value {
  const { max_position_embeddings: positions, position_buckets: buckets, hidden_size: hidden } = own;
  const farthest = own.max_relative_positions < 1 ? positions : own.max_relative_positions;
  const span = buckets > 0 ? buckets : farthest;
  if (buckets > 0 && (buckets < 4 || farthest - 1 <= buckets >> 1))
    throw unsupported('so few relative positions');
  model.distanceRows = Int32Array.from({ length: 2 * positions - 1 }, (_, index) =>
    rowOf(index + 1 - positions, buckets, farthest, span),
  );
  const weight = model.table(['distances', 'deberta.encoder.rel_embeddings'], 2 * span, hidden);
  const norm =
    /layer_norm/i.test(own.norm_rel_ebd) &&
    model.weights(['distance_norm', 'deberta.encoder.LayerNorm'], [hidden]);
  return () => {
    const table = model.block({ kind: 'distances', weight }, [], { rows: 'distances' });
    return model.dropout(norm ? model.norm(table, norm) : table, [own.hidden_dropout_prob, 'distances']);
  };
}

/** v2 adds a convolution of the embeddings to the first layer's output. */
function convolution(model: Builder, own: Settings, input: Value, residual: Value): Value {
  const { conv_kernel_size: size, hidden_size: hidden } = own;
  if (own.conv_groups !== 1 || size % 2 === 0) throw unsupported('a grouped or even convolution');
  const around = model.block({ kind: 'neighbours', reach: size >> 1 }, [input], { width: size * hidden });
  const weights = model.weights(['convolution', 'deberta.encoder.conv.conv'], [hidden, hidden, size]);
  const dropped = model.dropout(model.block({ kind: 'linear', ...weights }, [around], { width: hidden }), [
    own.hidden_dropout_prob,
    'convolution',
  ]);
  return model.norm(
    model.activate(dropped, activationOf(own.conv_act)),
    ['convolution_norm', 'deberta.encoder.conv.LayerNorm'],
    { residual },
  );
}

const MODULES = {
  query: 'attention.self.query_proj',
  key: 'attention.self.key_proj',
  value: 'attention.self.value_proj',
};

export const deberta: Family<Settings> = {
  type: 'deberta-v2',
  className: 'DebertaV2',
  tokenizerClass: 'DebertaV2Tokenizer',
  prefix: 'deberta',
  encoderNames: /^(embeddings|encoder)\./,
  idle: /^deberta\.embeddings\.(position_embeddings\.|word_embeddings\._weight)|\.self\.pos_(key|query)_proj\./,
  settings,
  build(own, wanted) {
    const model = bertBuilder(own, wanted);
    const {
      hidden_size: hidden,
      num_attention_heads: heads,
      attention_head_size: headSize = hidden / heads,
    } = own;
    if (headSize * heads !== hidden) throw unsupported('heads of a size of their own');
    // Content against the position's key, and the position's query against content.
    const terms = ['c2p', 'p2c'].map((name) => String(own.pos_att_type).toLowerCase().includes(name));
    embeddings(model, own);
    const readDistances = own.relative_attention ? distances(model, own) : undefined;

    model.eachLayer((input, index, last) => {
      const stored = `deberta.encoder.layer.${index}`;
      const attend = ({ value, parts: [query, key] }: ReturnType<Builder['linears']>) => {
        const table = terms.includes(true) ? readDistances?.() : undefined;
        const byDistance = Object.entries({ key, query }).map(([name, shared], term) => {
          if (!table || !terms[term]) return undefined;
          if (own.share_att_key) return model.block({ kind: 'linear', ...shared }, [table]);
          return model.linear(
            table,
            [`distance_${name}`, `${stored}.attention.self.pos_${name}_proj`],
            hidden,
          );
        });
        return model.attention(value, own.attention_probs_dropout_prob, {
          terms: 1 + terms.filter(Boolean).length,
          byDistance,
        });
      };
      const convolves = index === 0 && own.conv_kernel_size > 0;
      const output = layer(model, input, stored, last && !convolves, {
        ...layerOf(own),
        modules: MODULES,
        attend,
      });
      if (convolves) model.units(convolution(model, own, input, output), last);
    });

    const dropout = (wanted.reads === 'sequence' ? own.cls_dropout : undefined) ?? own.hidden_dropout_prob;
    return head(model, dropout, {
      dense: 'pooler.dense',
      activation: activationOf(own.pooler_hidden_act),
      dropout: own.pooler_dropout,
    });
  },
};
