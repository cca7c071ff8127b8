// Real processes, signals, locks, refused writes and broken connections.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { jest } from '@jest/globals';
import { adapt, bytesOf, filesIn, newFolder } from '../api/support.js';
import { startHub } from '../pretrained/mock-hub.js';
import { failure, jsonLines, MAIN, start, workspace } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { tagged, textsOf } from '../support/toy.js';
import { beside, checkpointOf, runFor, stopped } from './support.js';

const onPosix = process.platform === 'win32' ? test.skip : test;
const data = textsOf(tagged(40));
const files = { 'notes.jsonl': jsonLines(data.map((each) => ({ text: each }))) };
const STEPS = 10;
const optionsFor = (epochs = 2) => ({
  model: tinyModel('bert-tagger'),
  data,
  method: { name: 'ptst', epochs, batchSize: 8 },
});
const commandFor = (epochs = 2, model = tinyModel('bert-tagger')) => [
  ...['adapt', model, 'notes.jsonl', '-o', 'model', '--threads', '1', '--quiet'],
  ...['--method', 'ptst', '--set', `epochs=${epochs}`, '--set', 'batchSize=8'],
];

async function unbroken(options) {
  const output = newFolder();
  await adapt({ ...options, output });
  return bytesOf(output);
}

let expected;
beforeAll(async () => {
  expected = await unbroken(optionsFor());
}, 300_000);

onPosix('kill -9 in the middle of any write loses nothing that was saved', async () => {
  const method = { name: 'teacher-student', epochs: 4, batchSize: 8, threshold: 0, learningRate: 1e-4 };
  const options = { ...optionsFor(), method, output: newFolder() };
  const script = fileURLToPath(new URL('killed.js', import.meta.url));
  const moments = [
    ['partial$', 1],
    ['\\.bin$', 21],
    ['^run\\.json$', 4],
    ['partial$', 8],
    ['partial/$', 1],
  ];
  for (const moment of moments) {
    const { signal } = spawnSync(process.execPath, [script, JSON.stringify(options), ...moment]);
    expect([moment, signal, beside(options.output)]).toEqual([moment, 'SIGKILL', ['.model.checkpoint']]);
  }
  spawnSync(process.execPath, [script, JSON.stringify(options), '^model/$', 1]);
  const whole = await unbroken(options);
  expect(bytesOf(options.output)).toEqual(whole);
  await adapt({ ...options, resume: true });
  expect([bytesOf(options.output), beside(options.output)]).toEqual([whole, ['model']]);
});

onPosix('a command keeps a second run out, saves as it goes, and resumes after Ctrl-C', async () => {
  // Some seconds of training, of which the first save comes after half of one.
  const epochs = 300;
  const { folder, run } = workspace(files);
  const output = join(folder, 'model');
  const { child, ended } = start(commandFor(epochs), { cwd: folder });
  const hasSaved = () => readdirSync(checkpointOf(output)).some((name) => name.endsWith('.bin'));
  while (child.exitCode === null && !(existsSync(checkpointOf(output)) && hasSaved())) await setTimeout(5);

  child.kill('SIGSTOP');
  const second = await run(...commandFor(epochs), '--resume');
  child.kill('SIGINT');
  child.kill('SIGCONT');
  expect(second).toMatchObject(failure('OUTPUT_BUSY'));
  expect(await ended).toMatchObject({
    signal: 'SIGINT',
    stderr: expect.stringContaining('Run the same again'),
  });
  expect(beside(output)).toEqual(['.model.checkpoint', 'notes.jsonl']);

  expect(await run(...commandFor(epochs), '--resume')).toMatchObject({ status: 0 });
  expect(beside(output)).toEqual(['model', 'notes.jsonl']);
  expect(bytesOf(output)).toEqual(await unbroken(optionsFor(epochs)));
});

test('of two calls in one process with one output, the second is refused', async () => {
  const options = { ...optionsFor(), output: newFolder() };
  let second;
  async function* waiting() {
    yield data[0];
    second = await adapt(options).catch((error) => error);
    yield* data.slice(1);
  }
  await adapt({ ...options, data: waiting() });
  expect(second).toMatchObject({ code: 'OUTPUT_BUSY', file: options.output });
  expect([bytesOf(options.output), beside(options.output)]).toEqual([expected, ['model']]);
});

/** Runs the command where the system refuses to let a file grow past a size. */
async function runWithin(kilobytes, args, { env, ...options }) {
  const limited = ['-c', `ulimit -f ${2 * kilobytes}; exec "$@"`, 'sh', process.execPath, MAIN, ...args];
  const child = spawn('sh', limited, { ...options, env: { ...process.env, ...env } });
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  return { status, stderr };
}

describe('a disk with no room', () => {
  // The model has 130 kB, of which 65 are trained.
  onPosix.each([
    ['for the model keeps the training', 90, ['.model.checkpoint'], 0],
    ['for anything leaves nothing', 20, [], STEPS],
  ])('%s', async (_, kilobytes, left, stepsLeft) => {
    const { folder } = workspace(files);
    const output = join(folder, 'model');
    const { status, stderr } = await runWithin(kilobytes, commandFor(), { cwd: folder });
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/^acclimate: WRITE_FAILED: model: .*free space/m),
    ]);
    expect(beside(output)).toEqual([...left, 'notes.jsonl']);
    expect((await runFor(Infinity, adapt, { ...optionsFor(), output, resume: true })).taken).toBe(stepsLeft);
    expect(bytesOf(output)).toEqual(expected);
  });

  (existsSync('/dev/full') ? test : test.skip)(
    'for a checkpoint warns, and keeps the one before',
    async () => {
      const options = { ...optionsFor(), output: await stopped(3, adapt, optionsFor()), resume: true };
      const controller = new AbortController();
      function onProgress({ loss }) {
        if (loss === undefined) return;
        for (let id = 0; id < 10; id++) {
          const file = join(checkpointOf(options.output), `${id}.bin`);
          if (!existsSync(file)) symlinkSync('/dev/full', file);
        }
        controller.abort();
      }
      const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
      await expect(adapt({ ...options, onProgress, signal: controller.signal })).rejects.toMatchObject({
        code: 'ABORTED',
      });
      expect(warn.mock.calls.map(([message]) => message)).toEqual([
        expect.stringMatching(/No space left on device/),
      ]);
      warn.mockRestore();
      expect((await runFor(Infinity, adapt, options)).taken).toBe(STEPS - 3);
      expect(bytesOf(options.output)).toEqual(expected);
    },
  );
});

describe('a download', () => {
  const cut = (_, response, bytes) =>
    response
      .writeHead(200, { 'content-length': bytes.length })
      .write(bytes.subarray(0, 5000), () => response.destroy());

  onPosix.each([
    ['that is cut every time', 1000, Array(20).fill(cut), /DOWNLOAD_FAILED: .*model\.safetensors/],
    ['that does not fit', 50, [], /WRITE_FAILED: .*model cache/],
  ])('%s leaves no part of it, and no output', async (_, kilobytes, transfers, message) => {
    const hub = await startHub();
    hub.publish('owner/tagger', tinyModel('bert-tagger'));
    hub.transfers.push(...transfers);
    const { folder } = workspace(files);
    const env = { HF_ENDPOINT: hub.url, HF_HUB_CACHE: join(folder, 'cache'), HF_HUB_OFFLINE: '0' };
    const result = await runWithin(kilobytes, commandFor(2, 'owner/tagger'), { cwd: folder, env }).finally(
      hub.close,
    );
    expect(result).toEqual({ status: 1, stderr: expect.stringMatching(message) });
    expect(readdirSync(folder).sort()).toEqual(['cache', 'notes.jsonl']);
    const weights = /[0-9a-f]{64}|incomplete|snapshots.*model\.safetensors$/;
    expect(filesIn(join(folder, 'cache')).filter((name) => weights.test(name))).toEqual([]);
  });
});
