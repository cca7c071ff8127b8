// node programs.js PROGRAM MODEL EXPORT
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { parentPort, Worker } from 'node:worker_threads';
import { adapt, load } from '../../dist/index.js';
import { placesOf, tagged } from '../support/toy.js';

const [program, source, exported] = process.argv.slice(2);
const data = tagged(200, 0, { clauses: 4 });
const open = (name) => load(name, { threads: 1 });
const answerOf = async (model) => JSON.stringify(placesOf(await model.predict(data[0])));

async function keepBusy() {
  const model = await open(exported);
  await model.predict('Ann');
  void (async () => {
    for (;;) await model.predict(data);
  })();
  await setTimeout(100);
}

function children() {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' }).split('\n');
  return rows
    .filter((row) => row.includes('runtime-process'))
    .map((row) => row.trim().split(/\s+/, 2).map(Number))
    .flatMap(([pid, parent]) => (parent === process.pid ? [pid] : []));
}

const programs = {
  async forget() {
    await (await open(exported)).predict('Ann');
    const { sharedObjects } = process.report.getReport();
    console.log(sharedObjects.filter((name) => /torch|acclimate\.node|onnxruntime/.test(name)));
  },
  async exit() {
    await keepBusy();
    process.exit(7);
  },
  async inWorker() {
    const answers = [await answerOf(await open(source)), await answerOf(await open(exported))];
    await keepBusy();
    parentPort.postMessage(answers);
  },
  async workers() {
    const inWorker = async () => {
      const worker = new Worker(new URL(import.meta.url), { argv: ['inWorker', source, exported] });
      const [answers] = await once(worker, 'message');
      await worker.terminate();
      return answers;
    };
    const answers = (await Promise.all([inWorker(), inWorker()])).flat();
    console.log(new Set([...answers, await answerOf(await open(source))]).size);
    while (children().length > 0) await setTimeout(50);
  },
  async duringAdapt() {
    const model = await open(exported);
    const expected = await answerOf(model);
    const controller = new AbortController();
    const method = { name: 'ptst', epochs: 1e6, batchSize: 200 };
    let run;
    await new Promise((resolve) => {
      const onProgress = ({ loss }) => loss !== undefined && resolve();
      run = adapt({ model: source, data, method, threads: 1, onProgress, signal: controller.signal });
    });
    console.log((await answerOf(model)) === expected);
    controller.abort();
    await run.catch(({ code }) => console.log(code));
  },
  async signals() {
    const model = await open(exported);
    const [pid] = children();
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGKILL']) {
      process.kill(pid, signal);
      console.log(
        await model.predict('Ann').then(
          () => 'predicted',
          ({ code }) => code,
        ),
      );
    }
    await model.dispose();
    await (await open(exported)).dispose();
    console.log(children());
  },
};

await programs[program]();
