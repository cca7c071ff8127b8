// From each family's settings in config.json to the one description that the engine takes.
import type { BertSettings, Config, DistilbertSettings } from './config.js';
import { corrupt, unsupported } from './faults.js';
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

function activationOf(file: string, name: string): Architecture['activation'] {
  const activation = ACTIVATIONS.get(name);
  if (activation) return activation;
  throw unsupported(file, `The activation "${name}" is not supported. Choose a model with GELU or ReLU.`);
}

type Body = Omit<Architecture, 'vocabulary' | 'positions' | 'labels'>;

function bertBody(file: string, settings: BertSettings, sequence: boolean): Body {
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

function distilbertBody(file: string, settings: DistilbertSettings, sequence: boolean): Body {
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
