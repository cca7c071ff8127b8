// The names in an exported folder. They are those that transformers.js looks for.
import type { Manifest } from '../pretrained/index.js';

export type OnnxPrecision = NonNullable<Manifest['onnx']>;

export const ONNX_FOLDER = 'onnx';

export const graphFile = (precision: OnnxPrecision) =>
  `${ONNX_FOLDER}/${precision === 'int8' ? 'model_quantized' : 'model'}.onnx`;

/** The weights lie beside the graph, since a protobuf holds at most 2 GB. */
export const weightsFile = (graph: string) => `${graph}_data`;

/** The output of each member. An ensemble's `logits` are their mean, for readers that know no ensembles. */
export const memberOutputs = (members: number) =>
  Array.from({ length: members }, (_, index) => (members === 1 ? 'logits' : `logits_${index}`));

/** What config.json tells transformers.js. */
export const readerSettings = (precision: OnnxPrecision) => ({
  'transformers.js_config': { dtype: precision === 'int8' ? 'q8' : 'fp32', use_external_data_format: true },
});
