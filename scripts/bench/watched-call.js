// One call in a process of its own, so that the peak memory is that call's.
//   node watched-call.js adapt|predict OPTIONS_AS_JSON
import { pathToFileURL } from 'node:url';
import { root } from '../setup/run.js';

const [call, json] = process.argv.slice(2);
const { checkout = root, ...options } = JSON.parse(json);
/** @type {typeof import('../../dist/index.js')} */
const { adapt, load } = await import(pathToFileURL(`${checkout}/dist/index.js`).href);

const started = performance.now();
let [lastTurn, longestStall] = [started, 0];
function noteTurn() {
  longestStall = Math.max(longestStall, performance.now() - lastTurn);
  lastTurn = performance.now();
}
const watch = setInterval(noteTurn, 2);

let facts;
if (call === 'adapt') {
  const { corpus, spilledBytes, ranks, seconds } = (await adapt(options)).report;
  facts = { ...corpus, spilledBytes, ranks, trainingSeconds: seconds.train };
} else {
  const { model, data, ...loading } = options;
  const predictions = (await load(model, loading)).predictStream(pathToFileURL(data));
  while (!(await predictions.next()).done);
}
noteTurn();
clearInterval(watch);

// The model is not disposed of, since the process must end by itself all the same.
const seconds = (performance.now() - started) / 1000;
const peakMebibytes = process.resourceUsage().maxRSS / 1024;
if (Number(process.env.OMPI_COMM_WORLD_RANK ?? 0) === 0)
  console.log(JSON.stringify({ ...facts, seconds, peakMebibytes, longestStallMilliseconds: longestStall }));
