// Builds the addon, runs the GPU's tests and benchmarks, and writes what it finds as JSON. It needs no network.
//   node scripts/bench/gpu.js [--output gpu.json] [--device cuda:0] [--peak-teraflops N] [--skip tests,compiled]
//   node scripts/bench/gpu.js --device cpu --tiny      proves the plumbing under the emulation
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildAddon } from '../setup/addon.js';
import { root } from '../setup/run.js';
import { compileTypeScript } from '../setup/typescript.js';

/** Dense bf16 on the SXM boards, from NVIDIA's data sheets. */
const HOPPER = { name: /H100 80GB HBM3|H200$/, teraflops: 989.4 };

const { values: flags } = parseArgs({
  options: {
    output: { type: 'string', default: 'gpu.json' },
    device: { type: 'string', default: 'cuda' },
    'peak-teraflops': { type: 'string' },
    skip: { type: 'string', default: '' },
    tiny: { type: 'boolean', default: false },
  },
});
const skipped = flags.skip.split(',');

buildAddon();
compileTypeScript();
const { describeEngine, resolveDevice } = await import('../../dist/engine/index.js');
const { measureEngine } = await import('./gpu-engine.js');
const { makeWorkload, stepFlops } = await import('./gpu-workload.js');

const device = await resolveDevice(/** @type {import('../../dist/engine/index.js').Device} */ (flags.device));
const facts = await describeEngine();
const workload = makeWorkload(flags.tiny);
const folder = mkdtempSync(join(tmpdir(), 'acclimate-gpu-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

/** @type {Record<string, unknown>} */
const report = { device, emulated: device === 'cpu', tiny: flags.tiny, node: process.versions.node, facts };
/** After each part, so that a run that is cut short leaves what it has. @param {object} found */
function save(found) {
  writeFileSync(flags.output, `${JSON.stringify(Object.assign(report, found), null, 2)}\n`);
}

function runTests() {
  if (skipped.includes('tests')) return { skipped: 'on request' };
  const file = join(folder, 'tests.json');
  const jest = ['--experimental-vm-modules', 'node_modules/jest/bin/jest.js', '-i', 'test/gpu'];
  const { status } = spawnSync(process.execPath, [...jest, '--json', `--outputFile=${file}`], {
    cwd: root,
    stdio: ['ignore', 2, 2],
    env: { ...process.env, ACCLIMATE_TEST_DEVICE: device },
  });
  if (status !== 0) process.exitCode = 1;
  if (!existsSync(file)) return { failed: 'jest did not finish' };
  const { numPassedTests, numFailedTests, numPendingTests } = JSON.parse(readFileSync(file, 'utf8'));
  return { passed: numPassedTests, failed: numFailedTests, skipped: numPendingTests };
}

/** @param {string} task */
function runPeer(task) {
  if (skipped.includes(task)) return { skipped: 'on request' };
  const { PYTHON = 'python3', PYTHONPATH } = process.env;
  const args = [join(root, 'scripts/bench/gpu_peers.py'), task, join(folder, 'request.json')];
  const { status, stdout } = spawnSync(PYTHON, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 2],
    env: {
      ...process.env,
      PYTHONPATH: [PYTHONPATH, join(root, 'out/carried')].filter(Boolean).join(delimiter),
    },
  });
  if (status === 0) return JSON.parse(stdout);
  process.exitCode = 1;
  return { failed: `exit status ${status}` };
}

save({ tests: runTests() });

const request = {
  ...workload.settings,
  device,
  architecture: workload.shape,
  weights: join(folder, 'weights'),
  sentences: workload.adapted.map(({ tokens }) => tokens),
  unitRows: workload.adapted.map(({ rows }) => rows),
  opens: [...workload.tables.opens],
  follows: [...workload.tables.follows],
  crfLogits: [...workload.crfLogits],
};
writeFileSync(join(folder, 'request.json'), JSON.stringify(request));
const weights = runPeer('weights');
if (!Array.isArray(weights))
  throw new Error('PyTorch could not write the weights. PYTHON chooses the interpreter.');
const engine = await measureEngine(device, workload, weights);
save({ engine });

/** @type {Record<string, Record<string, number>>} */
const peers = {};
for (const task of ['matmul', 'crf', 'careful', 'paper', 'compiled']) {
  peers[task] = runPeer(task);
  save({ peers });
}

const card = facts.cuda.devices[Number(device.split(':')[1])]?.name ?? '';
const peak = 1e12 * Number(flags['peak-teraflops'] ?? (HOPPER.name.test(card) ? HOPPER.teraflops : NaN));
const flopsPerSecond = (stepFlops(workload) * engine.steps.steps) / engine.steps.seconds;
/** A time counts only if the two did the same work. @type {(task: string, own: { loss: number }, within: number) => number} */
const peerSeconds = (task, { loss }, within) =>
  Math.abs(peers[task].loss / loss - 1) < within ? peers[task].seconds : NaN;
// The peers draw other dropout masks, also in the frozen layers.
const ptstRatio = (/** @type {string} */ task) => peerSeconds(task, engine.ptst, 0.5) / engine.ptst.seconds;

/** @type {[string, number, number?][]} */
const rows = [
  ["PTST, times as fast as the paper's recipe", ptstRatio('paper'), 10],
  ['PTST, times as fast as careful PyTorch', ptstRatio('careful'), 4],
  ['PTST, times as fast as torch.compile', ptstRatio('compiled'), 1.5],
  ['large steps, share of the dense bf16 peak', flopsPerSecond / peak, 0.4],
  ["large steps, share of one large product's rate", flopsPerSecond / peers.matmul.flopsPerSecond],
  ['CRF, times as fast as torch-struct', peerSeconds('crf', engine.crf, 0.001) / engine.crf.seconds, 50],
  ['CRF, times less memory than torch-struct', peers.crf.peakBytes / engine.crf.peakBytes, 100],
  ['prediction, tokens a second', engine.prediction.tokens / engine.prediction.seconds, 1.5e6],
];
// A measure is null where its peer was skipped, failed, or found another loss.
const results = rows.map(([measure, value, target]) => ({ measure, value: value || null, target }));
save({ results });
console.table(results);
