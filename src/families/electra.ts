// ELECTRA (Clark et al. 2020): BERT, whose embeddings may be narrower and are then projected.
import type { z } from 'zod';
import { bertBuilder, bertSettings, embeddings, head, headDropout, layerOf, layers } from './bert.js';
import { type Family, size } from './family.js';

const settings = bertSettings.extend({
  embedding_size: size(128),
  hidden_size: size(256),
  num_attention_heads: size(4),
  intermediate_size: size(1024),
});

export const electra: Family<z.output<typeof settings>> = {
  type: 'electra',
  className: 'Electra',
  tokenizerClass: 'BertTokenizer',
  prefix: 'electra',
  encoderNames: /^(embeddings(_project)?|encoder)\./,
  // Google's own code saved this even where the config does without it.
  idle: /^electra\.embeddings_project\./,
  settings,
  build(own, wanted) {
    const model = bertBuilder(own, wanted);
    const x = embeddings(
      model,
      'electra.embeddings',
      own.type_vocab_size,
      own.hidden_dropout_prob,
      own.embedding_size,
    );
    if (x.width !== own.hidden_size)
      model.linear(x, ['project', 'electra.embeddings_project'], own.hidden_size);
    layers(model, 'electra.encoder.layer', layerOf(own));
    const dropout = headDropout(own);
    return head(model, dropout, {
      dense: 'classifier.dense',
      output: 'classifier.out_proj',
      activation: 'gelu',
      dropout,
    });
  },
};
