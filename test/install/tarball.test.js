import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { publint } from 'publint';
import { findCuda } from '../../scripts/setup/cuda.js';
import { libtorch } from '../../scripts/setup/libtorch.js';
import { inChromium, open } from '../report/browser.js';
import { command, expectToAdapt, install, pack, root, run, scratch, succeed } from './support.js';

let tarball;
let app;
beforeAll(() => {
  tarball = pack();
  app = install(tarball);
});

test('publint finds nothing to say of the tarball', async () => {
  const { buffer } = Uint8Array.from(readFileSync(tarball));
  expect((await publint({ pack: { tarball: buffer } })).messages).toEqual([]);
});

test('the command runs', () => {
  writeFileSync(join(app, 'notes.jsonl'), '{"id": "a", "text": "Rain since June."}\n');
  const printed = succeed(app, command('predict', 'model', 'notes.jsonl', '--threads', '1'));
  expect(JSON.parse(printed)).toMatchObject({ id: 'a', spans: expect.any(Array) });
});

inChromium('the installed teaching page', () => {
  test('takes an answer', async () => {
    writeFileSync(join(app, 'taught.txt'), 'Rain since June. Ann met the rain.');
    const [program, ...args] = command(
      'teach',
      'model',
      'taught.txt',
      '-o',
      'lesson',
      '--threads',
      '1',
      '--quiet',
    );
    const child = spawn(join(app, program), args, { cwd: app, stdio: ['ignore', 'pipe', 'inherit'] });
    const ended = once(child, 'exit');
    try {
      const [line] = await Promise.race([once(child.stdout, 'data'), ended]);
      const { page, events } = await open(String(line).trim());
      await page.getByRole('button', { name: /^Accept/ }).click();
      await page.locator('#count', { hasText: /^1 / }).waitFor();
      expect(readFileSync(join(app, 'lesson/answers.jsonl'), 'utf8')).toMatch(/Rain since June|Ann met/);
      expect(events).toEqual([]);
    } finally {
      child.kill();
      await ended;
    }
  });
});

test('CommonJS adapts a model, with the same copy of the library as an import gives', () => {
  expect(JSON.parse(succeed(app, ['node', 'require.cjs']))).toEqual({ kind: 'tagger', oneCopy: true });
});

test('a strict consumer compiles, with the declarations checked too', () => {
  copyFileSync(join(app, 'typed.mts'), join(app, 'typed.cts'));
  const strict = ['--strict', '--exactOptionalPropertyTypes', '--noUncheckedIndexedAccess'];
  // node16 is the setting that is least willing to require an ES module.
  const options = [
    '--noEmit',
    '--skipDefaultLibCheck',
    '--module',
    'node16',
    '--target',
    'es2022',
    ...strict,
  ];
  const tsc = join(root, 'node_modules/typescript/bin/tsc');
  expect(run(app, ['node', tsc, ...options, 'typed.mts', 'typed.cts'])).toMatchObject({
    status: 0,
    stdout: '',
  });
});

// CUDA's libraries stay where they were installed.
const cpuTest = findCuda() ? test.skip : test;

cpuTest('an ES module adapts a model in a moved app, with no library from outside it', () => {
  const moved = join(scratch(), 'elsewhere');
  renameSync(app, moved);
  app = moved;
  const libraries = expectToAdapt(app);
  expect(libraries).toContainEqual(expect.stringContaining('libtorch_cpu'));
  expect(libraries.filter((file) => !file.startsWith(app))).toEqual([]);
});

cpuTest("libtorch's libraries take no space of their own, where the file system allows it", () => {
  const own = statSync(join(app, 'node_modules/acclimate/out/native/Release/libc10.so'));
  const shared = statSync(join(libtorch(), 'lib/libc10.so'));
  expect(own).toMatchObject(own.dev === shared.dev ? { ino: shared.ino } : { size: shared.size });
});
