import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { AcclimateError, messageOf } from '../errors.js';
import type { Addon } from './commands.js';

const inPackage = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Works in a checkout and in an installed package, whether or not npm may run install scripts. */
export const BUILD_COMMAND = `node "${inPackage('scripts/setup/index.js')}"`;

let loading: Promise<Addon> | undefined;

function describeFailure(file: string, error: unknown): string {
  if (existsSync(file)) return `The native engine did not load (${messageOf(error).split('\n')[0]}).`;
  // The install step leaves this, since npm hides what it prints.
  const reason = inPackage('out/not-built.txt');
  if (existsSync(reason)) return `The native engine was not built: ${readFileSync(reason, 'utf8')}`;
  return 'The native engine is not built, as happens where install scripts are turned off.';
}

async function open(): Promise<Addon> {
  const file = inPackage('out/native/Release/acclimate.node');
  try {
    // Linking libtorch takes a third of a second. A worker does it, and this thread then finds it linked.
    const linker = new Worker(new URL('./link-worker.js', import.meta.url), {
      workerData: file,
      execArgv: [],
    });
    await once(linker, 'message');
    const addon = createRequire(import.meta.url)(file) as Addon;
    void linker.terminate();
    // process.exit() skips the addon's own clean-up, and libtorch must not be torn down under running work.
    process.on('exit', () => addon.abandon());
    return addon;
  } catch (error) {
    loading = undefined;
    const message = `${describeFailure(file, error)} Build it with: ${BUILD_COMMAND}`;
    throw new AcclimateError('ADDON_UNAVAILABLE', message, { cause: error });
  }
}

/** Loads the addon on first use. */
export function loadAddon(): Promise<Addon> {
  return (loading ??= open());
}
