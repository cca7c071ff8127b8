// A fast wrong answer is no result, so the kernels are held against their plain twins before they are timed.
import { encodeMembers, EngineScope, type Precision, type ScopeSettings } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { frozenLayers, prepareTraining, randomSentences, type Subject } from './workload.js';

export interface Check {
  name: string;
  /** ‖found − twin‖ / ‖twin‖ */
  error: number;
  tolerance: number;
}

const TOKENS = 200;
/** Rounding alone gives errors of a tenth of these or less, and a wrong kernel gives about 1. */
const TOLERANCES: Record<Precision, number> = { fp32: 1e-4, bf16: 0.05, int8: 0.2 };

export function compareWithTwin(
  name: string,
  found: Float32Array,
  twin: Float32Array,
  tolerance: number,
): Check {
  let [difference, size] = [0, 0];
  twin.forEach((value, index) => {
    difference += (found[index] - value) ** 2;
    size += value ** 2;
  });
  const error = Math.sqrt(difference / size);
  if (error <= tolerance) return { name, error, tolerance };
  throw new AcclimateError(
    'ENGINE_FAILED',
    `The check "${name}" differs from its plain twin by ${error.toPrecision(2)}, and ${tolerance} is allowed, ` +
      'so nothing was timed. Please report this as a bug, with the output of "acclimate doctor".',
  );
}

export function checkTwins(
  settings: ScopeSettings,
  subject: Subject,
  precisions: { predicting: Precision[]; training: Precision },
): Promise<Check[]> {
  const sentences = randomSentences(subject.architecture, TOKENS);
  const logitsOf = (plain: boolean, precision: Precision) =>
    EngineScope.run({ ...settings, plain }, async (scope) => {
      const [logits] = await encodeMembers(scope, { ...subject.network, precision }, sentences);
      return scope.call('readLogits', { logits });
    });

  return EngineScope.run(settings, async (outer) => {
    const checks: Check[] = [];
    const twin = await logitsOf(true, 'fp32');
    for (const precision of precisions.predicting) {
      const found = await logitsOf(false, precision);
      checks.push(compareWithTwin(`logits, ${precision}`, found, twin, TOLERANCES[precision]));
    }

    // The lowest weight that trains has all of the backward pass behind its gradient.
    const gradient = `layers.${frozenLayers(subject.architecture)}.value.weight`;
    const startTraining = await prepareTraining(outer, subject, sentences);
    const { training } = precisions;
    // In 16 bits a GPU uses flash attention, which draws other dropout masks than the twin.
    const dropout = training === 'fp32';
    const gradientOf = (plain: boolean, precision: Precision) =>
      EngineScope.run({ ...settings, plain }, async (scope) => {
        const { trainer, step } = await startTraining(scope, precision, dropout);
        await step();
        return scope.call('readTensor', { trainer, name: gradient });
      });
    const [found, expected] = [await gradientOf(false, training), await gradientOf(true, 'fp32')];
    // The loss's sharp softmax magnifies the logits' rounding.
    return [...checks, compareWithTwin(`gradient, ${training}`, found, expected, 4 * TOLERANCES[training])];
  });
}
