// Under jest, each look-up of a global such as Math is slow.
const { abs, max } = Math;

/** NaN if either has one, so that `toBeLessThan` fails. */
export function largestGap(left, right) {
  if (left.length !== right.length) return Infinity;
  return left.reduce((largest, value, index) => max(largest, abs(value - right[index])), 0);
}

export const floats = (base64) => new Float32Array(Uint8Array.from(Buffer.from(base64, 'base64')).buffer);

const RENAMINGS = [
  [/^(bert\.pooler\.dense|pre_classifier|classifier\.dense)/, 'head.dense'],
  [/^classifier(\.out_proj)?/, 'head.output'],
  [/^(roberta|bert|distilbert)\./, ''],
  [/(token_)?(word|position|type)_embeddings\.weight/, '$2'],
  [/^embeddings\.LayerNorm/, 'embeddings.norm'],
  [/^(encoder|transformer)\.layer/, 'layers'],
  [/attention\.(self\.query|q_lin)/, 'query'],
  [/attention\.(self\.key|k_lin)/, 'key'],
  [/attention\.(self\.value|v_lin)/, 'value'],
  [/attention\.(output\.dense|out_lin)/, 'attention_output'],
  [/attention\.output\.LayerNorm|sa_layer_norm/, 'attention_norm'],
  [/intermediate\.dense|ffn\.lin1/, 'expand'],
  [/output\.dense|ffn\.lin2/, 'contract'],
  [/output\.LayerNorm|output_layer_norm/, 'output_norm'],
];
const engineName = (name) => RENAMINGS.reduce((result, [from, to]) => result.replace(from, to), name);

/** A reference's tensors, which are in base64 under transformers' names, under the engine's names. */
export const tensors = (state) =>
  Object.fromEntries(Object.entries(state).map(([name, value]) => [engineName(name), floats(value)]));

/** The tensors that differ by more than `tolerance`, times the expected one's largest value if that is over 1. */
export function differing(actual, expected, tolerance) {
  const names = [...new Set([...Object.keys(actual), ...Object.keys(expected)])];
  return names.flatMap((name) => {
    const wanted = expected[name] ?? [];
    const scale = wanted.reduce((largest, value) => max(largest, abs(value)), 1);
    const gap = largestGap(actual[name] ?? [], wanted);
    return gap <= tolerance * scale ? [] : [`${name}: ${gap}`];
  });
}
