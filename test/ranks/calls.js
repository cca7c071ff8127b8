// Each request is a call of the library. On rank `odd`, it has some `changes`, or meets a `fault` at a step.
import * as acclimate from '../../dist/index.js';
import { answerEach, rank } from './rank.js';

const now = performance.now.bind(performance);
let skipped = 0;
performance.now = () => now() + skipped;

const FAULTS = {
  die: () => process.kill(process.pid, 'SIGKILL'),
  throw() {
    throw new Error('A bug in the caller.');
  },
};

await answerEach(async ({ call, options, probe, odd, changes, fault, at }) => {
  let steps = 0;
  function onProgress({ loss }) {
    // An hour passes, so a checkpoint is due after every step.
    if (fault) skipped += 3_600_000;
    if (loss !== undefined && ++steps === at && rank === odd) FAULTS[fault]();
  }
  try {
    const { model, ...result } = await acclimate[call]({
      ...options,
      ...(rank === odd && changes),
      mpi: true,
      onProgress,
    });
    const predictions = probe && (await model.predict(probe));
    await model?.dispose();
    return { ...result, steps, predictions };
  } catch ({ code, message }) {
    return { error: { code, message } };
  }
});
