import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { deserialize } from 'node:v8';
import { scratch } from '../pretrained/support.js';
import { range } from '../support/engine.js';

/** Naming it makes these tests fail, and not skip, where it is missing. */
const MPIRUN =
  process.env.ACCLIMATE_TEST_MPIRUN ?? (spawnSync('mpirun', ['--version']).error ? '' : 'mpirun');
export const describeWithMpi = MPIRUN ? describe : describe.skip;

// More ranks than cores, on this machine alone. Without the last, a busy machine's ranks would spin for each other.
const FLAGS =
  '--allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader --mca mpi_yield_when_idle 1';

/** Runs Node with these arguments. Several lists of them are several parts of one job. */
export async function mpirun(ranks, args, options = {}) {
  const parts = (Array.isArray(args[0]) ? args : [args]).flatMap((own) => [
    ':',
    '-n',
    String(ranks),
    process.execPath,
    ...own,
  ]);
  const child = spawn(MPIRUN, [...FLAGS.split(' '), ...parts.slice(1)], {
    ...options,
    env: { ...process.env, HF_HUB_OFFLINE: '1', ...options.env },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: 200_000,
  });
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text));
  const [status] = await once(child, 'close');
  return { status, ...printed };
}

/** Has each rank run a program of this folder on `request`. `answers` are by rank. */
export async function onRanks(ranks, program, request) {
  const folder = scratch();
  writeFileSync(join(folder, 'request.json'), JSON.stringify(request));
  const ended = await mpirun(ranks, [fileURLToPath(new URL(program, import.meta.url)), folder]);
  const answers = () => range(ranks).map((rank) => deserialize(readFileSync(join(folder, `${rank}.bin`))));
  return { ...ended, answers };
}

/** For comparing with a run that only rounds differently. */
export const roughly = (value, digits = 3) =>
  JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === 'number' ? expect.closeTo(each, digits) : each,
  );
