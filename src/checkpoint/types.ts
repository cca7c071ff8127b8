export type Task = 'tagging' | 'classification';

/** What the engine needs to know of a model, whatever its family. */
export interface Architecture {
  vocabulary: number;
  /** Rows of the position table. */
  positions: number;
  /** The row of a sequence's first token: RoBERTa starts after its padding index. */
  firstPosition: number;
  /** Rows of the token type table; 0 where there is none (DistilBERT). */
  tokenTypes: number;
  hidden: number;
  intermediate: number;
  layers: number;
  heads: number;
  labels: number;
  activation: 'gelu' | 'gelu-tanh' | 'relu';
  normEpsilon: number;
  /** `none` for a token head; for a sequence head, the activation after its dense layer. */
  pooling: 'none' | 'tanh' | 'relu';
  /** The rate at each site; 0 where the family has no dropout there. */
  dropout: {
    embeddings: number;
    attention: number;
    attentionOutput: number;
    feedForward: number;
    /** Before the sequence head's dense layer (RoBERTa alone). */
    pooling: number;
    /** Before the last linear layer. */
    head: number;
  };
}

/** Where a tensor's little-endian elements lie. The engine reads them, so they never pass through JavaScript. */
export interface TensorLocation {
  file: string;
  /** In bytes, of the first element. */
  offset: number;
  dtype: 'f64' | 'f32' | 'f16' | 'bf16';
  shape: number[];
  /** In elements. */
  strides: number[];
}

/**
 * One parameter, under the engine's name for it. Shapes are PyTorch's: a linear weight is [out, in].
 *
 *   embeddings.{word,position,type}   embeddings.norm.{weight,bias}
 *   layers.N.{query,key,value,attention_output,attention_norm,expand,contract,output_norm}.{weight,bias}
 *   head.dense.{weight,bias} (sequence heads)   head.output.{weight,bias}
 *   crf.transitions [from, to]   crf.start (taggers; zero where the folder has no crf.safetensors)
 */
export interface WeightSource {
  name: string;
  tensor: TensorLocation;
  /** The engine adds scale · up · down, with up [out, rank] and down [rank, in]. */
  lora?: { up: TensorLocation; down: TensorLocation; scale: number };
}

export interface TokenizerSpec {
  /**
   * A tokenizer.json for `Tokenizer.fromString`, ready for users' text: no truncation or padding, and the
   * structural tokens (such as `</s>` and `[SEP]`) are not matched in text.
   */
  json: string;
  /** The ids that open and close every sequence. */
  open: number;
  close: number;
  /** The id that one more added token would get. */
  size: number;
}
