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

/** One of an architecture's parameters. */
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
