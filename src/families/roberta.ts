// RoBERTa (Liu et al. 2019), XLM-RoBERTa and CamemBERT: BERT, with positions that start after the padding's.
import {
  bert,
  bertBuilder,
  type BertSettings,
  bertSettings,
  embeddings,
  head,
  headDropout,
  layerOf,
  layers,
} from './bert.js';
import { type Family, size } from './family.js';

export const roberta: Family<BertSettings> = {
  ...bert,
  type: 'roberta',
  className: 'Roberta',
  tokenizerClass: 'RobertaTokenizer',
  prefix: 'roberta',
  settings: bertSettings.extend({ vocab_size: size(50265) }),
  build(settings, wanted) {
    const model = bertBuilder(settings, wanted, { firstPosition: (settings.pad_token_id ?? 1) + 1 });
    embeddings(model, 'roberta.embeddings', settings.type_vocab_size, settings.hidden_dropout_prob);
    layers(model, 'roberta.encoder.layer', layerOf(settings));
    const dropout = headDropout(settings);
    return head(model, dropout, {
      dense: 'classifier.dense',
      output: 'classifier.out_proj',
      activation: 'tanh',
      dropout,
    });
  },
};

const renamed = (type: string, className: string): Family<BertSettings> => ({
  ...roberta,
  type,
  className,
  tokenizerClass: `${className}Tokenizer`,
  settings: bertSettings,
});

export const xlmRoberta = renamed('xlm-roberta', 'XLMRoberta');
export const camembert = renamed('camembert', 'Camembert');
