#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CommanderError } from 'commander';
import { loadAddon } from '../engine/addon.js';
import { AcclimateError, messageOf } from '../errors.js';
import { ONNX_FOLDER } from '../onnx/layout.js';
import { separateNegativeLabels } from './flags.js';
import { refuseStrayPaths } from './gold-flags.js';
import { watchInterrupts } from './interrupts.js';
import { createProgram } from './program.js';
import { amongRanks } from './ranks.js';
import { User } from './user.js';

const WRONG_CALL = 2;
const FAILURE = 1;

/** Prints the error, and returns the exit status that it calls for. */
function reportFailure(error: unknown, user: User): number {
  // Commander has printed its own.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_CALL;
  const code = error instanceof AcclimateError ? error.code : 'UNEXPECTED';
  user.tell(`${code}: ${messageOf(error)}`);
  return code === 'OPTION_INVALID' ? WRONG_CALL : FAILURE;
}

const interrupts = watchInterrupts();
const user = new User(interrupts.signal);
// Node's own listener would print the library's warnings across the progress bar.
process.removeAllListeners('warning').on('warning', ({ message }) => user.warn([message]));
// A closed standard error must not end the work.
process.stderr.on('error', () => undefined);

const program = createProgram(user);
program.hook('preAction', (_, command) => refuseStrayPaths(process.argv, command));
// A command that computes has libtorch linked on another thread while it imports the library on this one.
program.hook('preAction', (_, { options, args: [model = ''] }) => {
  if (model && existsSync(join(model, ONNX_FOLDER))) return;
  if (options.some(({ long }) => long === '--device')) loadAddon().catch(() => undefined);
});

try {
  await amongRanks(user, process.argv.slice(2), () =>
    program.parseAsync(separateNegativeLabels(process.argv)),
  );
} catch (error) {
  process.exitCode = reportFailure(error, user);
}
user.clearProgress();
if (!user.hasEndedWell) interrupts.finish();
