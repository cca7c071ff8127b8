// An export keeps each member's CRF where a saved model does.
import { corrupt } from '../pretrained/faults.js';
import { readSafetensors, writeSafetensors } from '../pretrained/weights/safetensors.js';
import { readValues, requireTensor } from '../pretrained/weights/tensors.js';
import { type Architecture, crfParameters } from '../families/index.js';
import type { CrfWeights } from './crf.js';
import type { ReadTensor } from './weights.js';

export function writeCrf(file: string, architecture: Architecture, read: ReadTensor): Promise<void> {
  return writeSafetensors(file, crfParameters(architecture), async function* ({ name }) {
    yield await read(name);
  });
}

export async function readCrf(file: string, architecture: Architecture): Promise<CrfWeights> {
  const tensors = await readSafetensors(file);
  const [transitions, start] = await Promise.all(
    crfParameters(architecture).map(async (parameter) => {
      const values = await readValues(requireTensor(tensors, parameter));
      if (values.every(Number.isFinite)) return values;
      throw corrupt(file, `The weight ${parameter.stored} must hold finite numbers.`);
    }),
  );
  return { transitions, start };
}
