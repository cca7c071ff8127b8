// Which head a model has, and the architecture that follows.
import { AcclimateError } from '../errors.js';
import { type Architecture, architectureOf, type Settings } from '../families/index.js';
import { hasSuffixes } from '../formats/tags.js';
import type { TaskName } from '../text/document.js';
import { type Config, HEADS } from './config.js';
import { corrupt, notFineTuned, unsupported } from './faults.js';
import type { Tensors } from './weights/tensors.js';

/** A fault in the settings is blamed on their `file`. */
export function architectureFor(
  { encoder, file }: { encoder: Settings; file?: string },
  task: TaskName,
  labels: number,
): Architecture {
  try {
    const { reads, independent } = HEADS[task];
    return architectureOf(encoder, {
      reads,
      independent,
      labels,
    });
  } catch (error) {
    if (!(error instanceof AcclimateError) || file === undefined) throw error;
    throw (error.code === 'MODEL_CORRUPT' ? corrupt : unsupported)(file, error.message);
  }
}

/** The name in a file of the parameter that the engine calls `name`. */
export function storedName(config: Config, task: TaskName, name: string): string {
  return (
    architectureFor(config, task, 2).parameters.find((parameter) => parameter.name === name)?.stored ?? ''
  );
}

export function hasHead({ byName }: Tensors): boolean {
  return [...byName.keys()].some((name) => name.startsWith('classifier.'));
}

/** For configs from before `architectures` was saved. */
function inferTask(config: Config, byName: Tensors['byName']): TaskName {
  const { labels = [] } = config;
  if (!byName.has(storedName(config, 'classification', 'head.dense.weight'))) return 'tagging';
  // BERT's taggers of that time carry an unused pooler, so only their labels tell them from classifiers.
  const hasTags = hasSuffixes(labels) || labels.some((label) => /^[BI]-/.test(label));
  return hasTags && byName.has(storedName(config, 'tagging', 'head.output.weight'))
    ? 'tagging'
    : 'classification';
}

export function taskOfHead(config: Config, byName: Tensors['byName'] = new Map()): TaskName {
  const task = config.head === undefined || config.head === 'none' ? inferTask(config, byName) : config.head;
  return task === 'classification' && config.independent ? 'multi-label' : task;
}

export function labelsOfHead(config: Config, task: TaskName, tensors: Tensors): string[] {
  const output = storedName(config, task, 'head.output.weight');
  const weight = tensors.byName.get(output);
  if (!weight) {
    if (!hasHead(tensors)) throw notFineTuned(tensors.file);
    throw corrupt(tensors.file, `The weight ${output} is missing.`);
  }
  const rows = weight.shape.at(0) ?? 0;
  if (rows !== (config.labelCount ?? rows) || rows === 0 || rows > 2 ** 20) {
    throw corrupt(
      config.file,
      `The head has ${rows} outputs, but this lists ${config.labelCount ?? 'no'} labels.`,
    );
  }
  if (rows === 1 && !HEADS[task].independent) {
    throw unsupported(
      config.file,
      'A head with one output (regression) is not supported. Choose one with labels.',
    );
  }
  return config.labels ?? Array.from({ length: rows }, (_, index) => `LABEL_${index}`);
}
