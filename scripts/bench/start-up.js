// From the command to its first prediction, with the model in the cache and its files in memory.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { estimate } from '../../dist/bench/timing.js';
import { root } from '../setup/run.js';

const REPEATS = 5;

/** @param {string[]} args */
async function secondsToFirstLine(args) {
  const started = performance.now();
  const child = spawn(process.execPath, [join(root, 'dist/cli/main.js'), ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let seconds = NaN;
  child.stdout.once('data', () => (seconds = (performance.now() - started) / 1000));
  const [status] = await once(child, 'close');
  if (status !== 0) throw new Error(`acclimate predict ended with status ${status}.`);
  return seconds;
}

/** @param {import('./support.js').Context} context */
export async function startUp({ tagger, threads, scratch }) {
  const file = join(scratch, 'sentence.txt');
  writeFileSync(file, 'Angela Smith went to Paris on Friday.\n');
  const timeModel = async (/** @type {string} */ model) => {
    const args = ['predict', model, file, '--device', 'cpu', '--threads', String(threads), '--quiet'];
    const seconds = [];
    for (let run = 0; run <= REPEATS; run++) seconds.push(await secondsToFirstLine(args));
    return estimate(seconds.slice(1));
  };
  return { tagger: await timeModel(tagger), 'dslim/bert-base-NER': await timeModel('dslim/bert-base-NER') };
}
