import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Starts the command. `ended` gives its status or signal, and all that it printed. */
export function start(args, { env, main = MAIN, ...options } = {}) {
  const child = spawn(process.execPath, [main, ...args], {
    env: { ...process.env, HF_HUB_OFFLINE: '1', ...env },
    timeout: 100_000,
    killSignal: 'SIGKILL',
    ...options,
  });
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text));
  }
  return { child, ended: once(child, 'close').then(([status, signal]) => ({ status, signal, ...printed })) };
}

export const acclimate = (args, options) => start(args, options).ended;

export const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

export const parseLines = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const folders = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A temporary folder that holds these files, and `run`, which runs the command in it. */
export function workspace(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'acclimate-cli-'));
  folders.push(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return { folder, run: (...args) => acclimate(args, { cwd: folder }) };
}

/** What a run must match to have failed with this code: one message, no stack, and no result. */
export function failure(code, status = code === 'OPTION_INVALID' ? 2 : 1) {
  return { status, stdout: '', stderr: expect.stringMatching(`^acclimate: ${code}: (?![^]*\\n +at )`) };
}
