import { mkdirSync } from 'node:fs';
import { architectureOf } from '../../dist/families/index.js';
import { readModel, writeModel } from '../../dist/pretrained/index.js';
import { Random } from '../../dist/random.js';

/**
 * The model's tokenizer and labels on two narrow random layers, so that all but the encoder shows. Like a
 * trained tagger, it is sure that most units are outside entities.
 * @param {string} model @param {string} folder
 */
export async function writeSmallModel(model, folder) {
  const source = await readModel(model);
  const sizes = { hidden_size: 32, intermediate_size: 64, num_hidden_layers: 2, num_attention_heads: 1 };
  const encoder = { ...source.encoder, ...sizes };
  const { reads, labels, independent } = source.architecture;
  const architecture = architectureOf(encoder, { reads, labels, independent });
  const random = new Random(0);
  const readTensor = async (/** @type {string} */ name) => {
    const length =
      architecture.parameters
        .find((each) => each.name === name)
        ?.shape.reduce((product, size) => product * size) ?? 0;
    if (name === 'head.output.bias')
      return Float32Array.from(source.labels, (label) => (label === 'O' ? 20 : 0));
    const [mean, width] = name.endsWith('norm.weight')
      ? [1, 0]
      : [0, name === 'head.output.weight' ? 3.5 : 0.07];
    return Float32Array.from({ length }, () => mean + width * (random.fraction() - 0.5));
  };
  mkdirSync(folder);
  const manifest = { task: source.task, source: source.source, temperature: 1, members: [] };
  await writeModel(folder, { ...source, architecture, encoder }, { manifest, readTensor });
}
