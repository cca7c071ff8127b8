// What a model is, whatever its family: its parameters, and the blocks of each stage. The engine runs this list
// (native/model/blocks/), and the ONNX writer translates it (src/onnx/blocks.ts).

export type Activation = 'gelu' | 'gelu-tanh' | 'relu' | 'tanh';

/** What a matrix has a row for. Only attention and a few other blocks see which sequence a row is of. */
export type Rows = 'tokens' | 'units' | 'distances';

/** An input that a block goes without. */
export const ABSENT = -1;

/** `site` tells the masks of a step apart. */
export interface Dropping {
  rate?: number;
  site?: number;
}

/** x and y are the first and second input. `weight`, `bias` and `shift` name parameters. */
export type Operation =
  /** The table's row for each token's id, position or type, which is always the first; or for each distance. */
  | { kind: 'words' | 'positions' | 'types' | 'distances'; weight: string }
  /** x · weightᵀ + bias */
  | { kind: 'linear'; weight: string; bias?: string | undefined }
  /** f(x + bias) */
  | { kind: 'activate'; activation: Activation; bias?: string | undefined }
  /** f(a) ∘ b, where x = [a, b] */
  | { kind: 'gate'; activation: Activation }
  | ({ kind: 'dropout' } & Dropping)
  /** x + y */
  | { kind: 'add' }
  /** LayerNorm(dropout(x + bias) + y) ∘ weight + shift. The bias may be a table of types, to save adding them. */
  | ({
      kind: 'norm';
      epsilon: number;
      weight: string;
      shift?: string | undefined;
      bias?: string | undefined;
    } & Dropping)
  /** Turns each head of the queries and keys in x = [q, k, v] by its position (Su et al. 2021). */
  | { kind: 'rotate'; heads: number; base: number }
  /**
   * On x = [q, k, v], seeing `reach` tokens on each side, or all. The other inputs, if any, are the keys and the
   * queries of each distance (He et al. 2021). native/backend/backend.h has the formula.
   */
  | ({ kind: 'attention'; heads: number; scale: number; reach?: number | undefined } & Dropping)
  /** The rows that the head reads; or the mean of each sequence's rows. */
  | { kind: 'units' | 'mean' }
  /** Each row with those up to `reach` before and after it, feature by feature, and zeros past its sequence. */
  | { kind: 'neighbours'; reach: number };

export type Block = Operation & {
  /** 0 is the stage's input, and n the output of its nth block. */
  inputs: number[];
  /** Of its output. */
  rows: Rows;
  width: number;
};

export interface Parameter {
  /** The engine's name, such as `layers.0.query.weight`. */
  name: string;
  /** PyTorch's: a linear weight is [out, in]. */
  shape: number[];
  stage: number;
  /** The name in a file. One that is stored in parts has none. */
  stored?: string;
  /** For such a part. */
  whole?: string;
  firstRow?: number;
}

/** A token head labels each unit, and has a CRF. A sequence head has one unit in each sequence. */
export interface Head {
  reads: 'tokens' | 'sequence';
  labels: number;
  /** Each label holds or not by itself. */
  independent: boolean;
}

export interface Architecture extends Head {
  /** Their order is part of a checkpoint's format. */
  parameters: Parameter[];
  /** The embeddings, each layer, then the head. A stage's output is that of its last block. */
  stages: { blocks: Block[] }[];
  layers: number;
  vocabulary: number;
  /** In a sequence, with its opening and closing tokens. */
  maxTokens: number;
  /** That of a sequence's first token: RoBERTa starts after its padding index. */
  firstPosition: number;
  hidden: number;
  /** For each distance i − j from 1 − maxTokens up, its row in the table of distances. They never fall. */
  distanceRows?: Int32Array | undefined;
}

export type StoredParameter = Parameter & { stored: string };

const isCrf = ({ name }: Parameter) => name.startsWith('crf.');
const inFiles = ({ parameters }: Architecture) =>
  parameters.filter((parameter): parameter is StoredParameter => parameter.stored !== undefined);

/** Those of transformers' model. The CRF has a file of its own. */
export const storedParameters = (architecture: Architecture) =>
  inFiles(architecture).filter((own) => !isCrf(own));
export const crfParameters = (architecture: Architecture) => inFiles(architecture).filter(isCrf);
