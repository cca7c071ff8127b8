import { open, writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { Encoder } from './encoder.js';
import { DataType, Graph, type Port } from './graph.js';
import { memberOutputs, weightsFile } from './layout.js';
import { Modules, type ModuleSettings, type ReadTensor } from './modules.js';

export interface GraphContent extends ModuleSettings {
  members: ReadTensor[];
  /** The leading stages that all members share, which are stored and run once. */
  sharedDepth: number;
}

const BATCH = ['batch_size', 'sequence_length'];
const INPUTS: Port[] = ['input_ids', 'attention_mask'].map((name) => ({
  name,
  type: DataType.INT64,
  shape: BATCH,
}));

/** Returns the names of the outputs. */
async function build(graph: Graph, { members, sharedDepth, ...settings }: GraphContent): Promise<string[]> {
  const encoder = new Encoder(graph, settings.architecture, INPUTS[0].name, INPUTS[1].name);
  const run = async (modules: Modules, states: string, from: number, to: number) => {
    for (let stage = from; stage < to; stage++) states = await encoder.stage(modules, stage, states);
    return states;
  };
  const depth = settings.architecture.layers + 1;
  const forkDepth = members.length === 1 ? depth : Math.min(sharedDepth, depth);
  const shared = await run(new Modules(graph, settings, members[0], ''), '', 0, forkDepth);
  const outputs = memberOutputs(members.length);
  for (const [index, read] of members.entries()) {
    const modules = new Modules(graph, settings, read, members.length === 1 ? '' : `members.${index}.`);
    const logits = await encoder.head(modules, await run(modules, shared, forkDepth, depth));
    graph.op('Identity', [logits], {}, outputs[index]);
  }
  return members.length === 1 ? outputs : [graph.op('Mean', outputs, {}, 'logits'), ...outputs];
}

/** Writes the graph, and its weights beside it. */
export async function writeGraph(file: string, content: GraphContent): Promise<void> {
  const { pooling, labels } = content.architecture;
  const shape = [...(pooling === 'none' ? BATCH : BATCH.slice(0, 1)), labels];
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
