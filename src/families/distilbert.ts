// DistilBERT (Sanh et al. 2019): BERT under other names, with no token types.
import { z } from 'zod';
import { embeddings, head, layers } from './bert.js';
import { Builder } from './builder.js';
import { activationOf, commonSettings, type Family, rate, size } from './family.js';

const settings = z.object({
  ...commonSettings,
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

export const distilbert: Family<z.output<typeof settings>> = {
  type: 'distilbert',
  className: 'DistilBert',
  tokenizerClass: 'DistilBertTokenizer',
  prefix: 'distilbert',
  encoderNames: /^(embeddings|transformer)\./,
  settings,
  shortened: (_, layers) => ({ n_layers: layers }),
  build(own, wanted) {
    const {
      vocab_size: vocabulary,
      max_position_embeddings: positions,
      dim: hidden,
      n_heads: heads,
      dropout,
    } = own;
    const model = new Builder(
      { vocabulary, positions, hidden, heads, layers: own.n_layers, normEpsilon: 1e-12 },
      wanted,
    );
    embeddings(model, 'distilbert.embeddings', 0, dropout);
    layers(model, 'distilbert.transformer.layer', {
      modules: {
        query: 'attention.q_lin',
        key: 'attention.k_lin',
        value: 'attention.v_lin',
        attention_output: 'attention.out_lin',
        attention_norm: 'sa_layer_norm',
        expand: 'ffn.lin1',
        contract: 'ffn.lin2',
        output_norm: 'output_layer_norm',
      },
      intermediate: own.hidden_dim,
      activation: activationOf(own.activation),
      dropout: { attention: own.attention_dropout, attentionOutput: 0, output: dropout },
    });
    const last = wanted.reads === 'tokens' ? dropout : own.seq_classif_dropout;
    return head(model, last, { dense: 'pre_classifier', activation: 'relu' });
  },
};
