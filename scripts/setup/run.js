import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** An installed package has dist/ and no src/. */
export const isCheckout = existsSync(join(root, 'src'));

/**
 * A path from the environment. npm runs scripts in the package's folder, and INIT_CWD is where the user stood.
 * @param {string} path
 */
export const usersPath = (path) => resolve(process.env.INIT_CWD ?? '', path);

/** A failure that is the machine's, not a bug: its message gives the cause and the next step. */
export class SetupError extends Error {}

/**
 * That, or a system call's failure, such as a full disk's.
 * @param {unknown} error
 * @returns {error is Error}
 */
export function isMachineFault(error) {
  return error instanceof SetupError || (error instanceof Error && 'syscall' in error);
}

/** @param {string} message */
export function say(message) {
  process.stderr.write(`acclimate set-up: ${message}\n`);
}

/**
 * Runs a command in the package's folder. All that it prints goes to standard error, so that standard output
 * stays free for whatever runs after the set-up.
 * @param {string} command
 * @param {string[]} args
 * @param {{ failure: string } & import('node:child_process').SpawnSyncOptions} options
 */
export function run(command, args, { failure, ...options }) {
  const { status, signal, error, stderr } = spawnSync(command, args, {
    cwd: root,
    stdio: ['ignore', 2, 2],
    ...options,
  });
  if (status === 0) return;
  const said = error?.message ?? stderr?.toString().trim();
  const cause = said || (signal ? `stopped by ${signal}` : `exit status ${status}`);
  throw new SetupError(`${failure} (${cause})`);
}

/**
 * What a command prints, or undefined if it is missing or fails.
 * @param {string} command
 * @param {string[]} args
 */
export function outputOf(command, args) {
  const { status, stdout } = spawnSync(command, args, { cwd: root, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

/**
 * Runs a script's body, and prints a fault of the machine without a stack.
 * @param {() => void} body
 */
export function runScript(body) {
  try {
    body();
  } catch (error) {
    if (!isMachineFault(error)) throw error;
    say(error.message);
    process.exitCode = 1;
  }
}
