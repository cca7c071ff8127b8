import { open, writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { translateStages } from './blocks.js';
import { DataType, Graph, type Port } from './graph.js';
import { memberOutputs, weightsFile } from './layout.js';
import { Rows } from './rows.js';
import { type ReadTensor, Weights, type WeightSettings } from './weights.js';

export interface GraphContent extends WeightSettings {
  members: ReadTensor[];
}

const BATCH = ['batch_size', 'sequence_length'];
const INPUTS: Port[] = ['input_ids', 'attention_mask'].map((name) => ({
  name,
  type: DataType.INT64,
  shape: BATCH,
}));

/** Returns the names of the outputs. */
async function build(graph: Graph, { members, ...given }: GraphContent): Promise<string[]> {
  const { architecture } = given;
  const depth = architecture.stages.length;
  const sharedDepth = members.length === 1 ? depth : Math.min(given.sharedDepth, depth - 1);
  const rows = new Rows(graph, architecture.firstPosition, INPUTS[0].name, INPUTS[1].name);
  const outputs = memberOutputs(members.length);
  let shared: string | undefined;
  for (const [index, read] of members.entries()) {
    const weights = new Weights(graph, { ...given, sharedDepth }, read, index);
    const member = { graph, rows, architecture, weights };
    shared ??= await translateStages(member, architecture.stages.slice(0, sharedDepth));
    const logits = await translateStages(member, architecture.stages.slice(sharedDepth), shared);
    graph.op('Identity', [architecture.reads === 'tokens' ? rows.pad(logits) : logits], {}, outputs[index]);
  }
  return members.length === 1 ? outputs : [graph.op('Mean', outputs, {}, 'logits'), ...outputs];
}

/** Writes the graph, and its weights beside it. */
export async function writeGraph(file: string, content: GraphContent): Promise<void> {
  const { reads, labels } = content.architecture;
  const shape = [...(reads === 'tokens' ? BATCH : BATCH.slice(0, 1)), labels];
  const weights = await open(weightsFile(file), 'wx');
  try {
    const graph = new Graph(weights, basename(weightsFile(file)));
    const outputs = (await build(graph, content)).map((name) => ({ name, type: DataType.FLOAT, shape }));
    await weights.datasync();
    await writeFile(file, graph.serialize(INPUTS, outputs), { flush: true });
  } finally {
    await weights.close();
  }
}
