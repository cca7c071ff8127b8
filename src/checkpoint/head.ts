import { hasSuffixes } from '../formats/tags.js';
import type { Config } from './config.js';
import { FAMILIES } from './families.js';
import { corrupt, notFineTuned, unsupported } from './faults.js';
import type { Tensors } from './tensors.js';
import type { Task } from './types.js';

export function hasHead({ byName }: Tensors): boolean {
  return [...byName.keys()].some((name) => name.startsWith('classifier.'));
}

/** For configs from before `architectures` was saved. */
export function inferTask({ encoder, labels }: Config, tensors: Tensors): Task {
  if (!tensors.byName.has(`${FAMILIES[encoder.model_type].sequenceHead.dense}.weight`)) return 'tagging';
  // BERT's taggers of that time carry an unused pooler, so only their labels tell them from classifiers.
  const hasTags = labels && (hasSuffixes(labels) || labels.some((label) => /^[BI]-/.test(label)));
  return encoder.model_type === 'bert' && hasTags ? 'tagging' : 'classification';
}

export function labelsOfHead(config: Config, task: Task, tensors: Tensors): string[] {
  const output = task === 'tagging' ? 'classifier' : FAMILIES[config.encoder.model_type].sequenceHead.output;
  const weight = tensors.byName.get(`${output}.weight`);
  if (!weight) {
    if (!hasHead(tensors)) throw notFineTuned(tensors.file);
    throw corrupt(tensors.file, `The weight ${output}.weight is missing.`);
  }
  const rows = weight.shape.at(0) ?? 0;
  if (rows !== (config.labelCount ?? rows) || rows === 0 || rows > 2 ** 20) {
    throw corrupt(
      config.file,
      `The head has ${rows} outputs, but this lists ${config.labelCount ?? 'no'} labels.`,
    );
  }
  if (rows === 1) {
    throw unsupported(
      config.file,
      'A head with one output (regression) is not supported. Choose one with labels.',
    );
  }
  return config.labels ?? Array.from({ length: rows }, (_, index) => `LABEL_${index}`);
}
