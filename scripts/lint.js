// Runs every check, or those named, and fails if any does. With --fix, runs those that can fix what they find.
//   npm run lint -- eslint ruff
import { spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildFolder } from './setup/addon.js';
import { findNvcc } from './setup/cuda.js';
import { devPython } from './setup/dev-python.js';
import { installPackages } from './setup/packages.js';
import { root } from './setup/run.js';
import { writeUnifiedSources } from './unified-sources.js';

/** Each clang-tidy holds all of ATen's headers in memory. */
const AT_ONCE = 2;

const { values, positionals: named } = parseArgs({
  options: { fix: { type: 'boolean' } },
  allowPositionals: true,
});
installPackages();
const bin = devPython();

/** @type {(script: string, ...args: string[]) => string[]} */
const node = (script, ...args) => [process.execPath, join('node_modules', script), ...args];
/** @type {(program: string, ...args: string[]) => string[]} */
const tool = (program, ...args) => [join(bin, program), ...args];

const nativeFiles = ['native', 'test/native'].flatMap((folder) =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.(cpp|h|cu|cuh)$/.test(file))
    .map((file) => join(folder, file)),
);

const nvcc = findNvcc();
/** The flags of cmake/cuda.cmake, for the oldest device and a recent one. */
const NVCC_FLAGS = [
  ...['-std=c++20', '--expt-relaxed-constexpr', '-Inative', '--Werror=all-warnings', '-c', '-o', devNull],
  ...[75, 90].map((capability) => `-gencode=arch=compute_${capability},code=sm_${capability}`),
];

/** @type {Record<string, string[][]>} */
const checks = {
  prettier: [node('prettier/bin/prettier.cjs', '--check', '.')],
  eslint: [node('eslint/bin/eslint.js', '--max-warnings=0')],
  tsc: [
    node('typescript/bin/tsc', '--build'),
    ...['scripts', 'page'].map((project) => node('typescript/bin/tsc', '--project', project)),
  ],
  ruff: [tool('ruff', 'check'), tool('ruff', 'format', '--check')],
  mypy: [tool('mypy')],
  imports: [[process.execPath, 'scripts/layers.js']],
  includes: [[process.execPath, 'scripts/native-layers.js']],
  'clang-format': [tool('clang-format', '--dry-run', '--Werror', ...nativeFiles)],
  // A getter, since only this check needs a build.
  get 'clang-tidy'() {
    const output = join(root, 'out/lint');
    const sources = writeUnifiedSources(
      nativeFiles.map((file) => join(root, file)),
      buildFolder,
      output,
    );
    return sources.map((file) => tool('clang-tidy', '--quiet', '-p', output, file));
  },
  nvcc: nvcc
    ? nativeFiles.filter((file) => file.endsWith('.cu')).map((file) => [nvcc.command, ...NVCC_FLAGS, file])
    : [],
};

/** @type {Record<string, string[][]>} */
const fixes = {
  eslint: [node('eslint/bin/eslint.js', '--fix')],
  prettier: [node('prettier/bin/prettier.cjs', '--write', '.')],
  ruff: [tool('ruff', 'check', '--fix'), tool('ruff', 'format')],
  'clang-format': [tool('clang-format', '-i', ...nativeFiles)],
};

/**
 * Shows a command's output only if it fails, and in one piece, since another may be running.
 * @param {string[]} command
 * @returns {Promise<boolean>}
 */
function passes([program, ...args]) {
  const child = spawn(program, args, { cwd: root, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  }
  child.on('error', (error) => (output += error.message));
  return new Promise((resolve) => {
    child.on('close', (status) => {
      if (status !== 0) console.log(output);
      resolve(status === 0);
    });
  });
}

/** @type {(commands: string[][], atOnce: number) => Promise<boolean>} */
async function allPass(commands, atOnce) {
  const waiting = commands.values();
  let passed = true;
  const work = async () => {
    for (const command of waiting) if (!(await passes(command))) passed = false;
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return passed;
}

const table = values.fix ? fixes : checks;
const unknown = named.filter((name) => !(name in table));
if (unknown.length > 0) {
  console.error(`No check is named ${unknown.join(', ')}. There are: ${Object.keys(table).join(', ')}.`);
  process.exit(2);
}

for (const name of named.length > 0 ? named : Object.keys(table)) {
  if (table[name].length === 0) {
    console.log(`${name}: skipped, since it is not installed`);
    continue;
  }
  const started = performance.now();
  // Two fixes must not write one file at once.
  const passed = await allPass(table[name], values.fix ? 1 : AT_ONCE);
  console.log(
    `${name}: ${passed ? 'ok' : 'FAILED'} (${((performance.now() - started) / 1000).toFixed(0)} s)`,
  );
  if (!passed) process.exitCode = 1;
}
