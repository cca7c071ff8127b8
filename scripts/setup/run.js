import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** A failure that is the machine's, not a bug: its message gives the cause and the next step. */
export class SetupError extends Error {}

/** @param {string} message */
export function say(message) {
  process.stderr.write(`acclimate set-up: ${message}\n`);
}

/**
 * Runs a command in the package's folder. All that it prints goes to standard error, so that standard output
 * stays free for whatever runs after the set-up.
 * @param {string} command
 * @param {string[]} args
 * @param {{ failure: string, env?: NodeJS.ProcessEnv, shell?: boolean }} options
 */
export function run(command, args, { failure, ...options }) {
  const { status, signal, error } = spawnSync(command, args, {
    cwd: root,
    stdio: ['ignore', 2, 2],
    ...options,
  });
  if (status === 0) return;
  const cause = error?.message ?? (signal ? `stopped by ${signal}` : `exit status ${status}; see above`);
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
 * Runs a script's body, and prints a `SetupError` without a stack.
 * @param {() => void} body
 */
export function runScript(body) {
  try {
    body();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(error.message);
    process.exitCode = 1;
  }
}
