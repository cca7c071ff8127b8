import { once } from 'node:events';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { AcclimateError, messageOf } from '../errors.js';
import type { Addon } from './commands.js';

const inPackage = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

let loading: Promise<Addon> | undefined;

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
    const cause = messageOf(error).split('\n')[0];
    const remedy = `node "${inPackage('scripts/setup/index.js')}"`;
    throw new AcclimateError(
      'ADDON_UNAVAILABLE',
      `The native engine did not load (${cause}). Build it with: ${remedy}`,
      {
        cause: error,
      },
    );
  }
}

/** Loads the addon on first use. */
export function loadAddon(): Promise<Addon> {
  return (loading ??= open());
}
