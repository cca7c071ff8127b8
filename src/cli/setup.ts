import type { Command } from 'commander';
import { runSetup } from '../engine/addon.js';
import { AcclimateError } from '../errors.js';
import type { User } from './user.js';

export function addSetup(program: Command, user: User): void {
  program
    .command('setup')
    .description('fetch libtorch and set the engine up, where the install has not')
    .action(async () => {
      if (!(await runSetup()))
        throw new AcclimateError(
          'ADDON_UNAVAILABLE',
          'The set-up failed, for the reason above. Mend that, and run it again.',
        );
      user.tell('The engine is ready.');
    });
}
