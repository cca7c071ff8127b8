// node programs.js PROGRAM MODEL
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { parentPort, Worker } from 'node:worker_threads';
import { adapt, load } from '../../dist/index.js';
import { tagged } from '../support/toy.js';

const [program, model] = process.argv.slice(2);
const data = tagged(200, 0, { clauses: 4 });
const logCode = (error) => console.log(error.code);

/** Resolves in the middle of a step of a run that would never end. */
function startTraining(options) {
  return new Promise((resolve) => {
    const onProgress = ({ loss }) => loss !== undefined && setTimeout(2).then(() => resolve({ run }));
    const run = adapt({
      model,
      data,
      method: { name: 'ptst', epochs: 1e6, batchSize: 200 },
      onProgress,
      ...options,
    });
  });
}

const programs = {
  async forget() {
    const result = await adapt({ model, data: ['Ann met June.'], method: 'ptst' });
    await result.model.predict('Ann');
    console.log('adapted');
  },
  async fail() {
    await load(`${model}/absent`).catch(logCode);
    await adapt({ model, data: ['Ann'], method: { name: 'teacher-student', threshold: 1 } }).catch(logCode);
    const controller = new AbortController();
    const { run } = await startTraining({ signal: controller.signal });
    controller.abort();
    await run.catch(logCode);
  },
  async exit() {
    await startTraining();
    process.exit(7);
  },
  async inWorker() {
    await startTraining();
    parentPort.postMessage('training');
  },
  async terminate() {
    // The second time, the engine has outlived the thread that started it.
    for (let round = 0; round < 2; round++) {
      const worker = new Worker(new URL(import.meta.url), { argv: ['inWorker', model] });
      await once(worker, 'message');
      await worker.terminate();
    }
    console.log('terminated');
    await (await load(model)).predict('Ann');
    console.log('predicted');
  },
  async serve() {
    const source = await load(model);
    const expected = JSON.stringify(await source.predict(data.slice(0, 3)));
    const controller = new AbortController();
    const { run } = await startTraining({ model: source, signal: controller.signal });
    for (let round = 0; round < 5; round++)
      if (JSON.stringify(await source.predict(data.slice(0, 3))) !== expected) console.log('changed');
    console.log('predicted');
    console.log(await setTimeout(1, 'timer'));
    controller.abort();
    await run.catch(logCode);
  },
};

await programs[program]();
