import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { AcclimateError, messageOf } from '../errors.js';
import type { Addon } from './commands.js';

const inPackage = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** Works whether or not npm may run install scripts. */
export const BUILD_COMMAND = existsSync(inPackage('src')) ? 'npm run build' : 'npx acclimate setup';

/** The install step leaves this, since npm hides what it prints. */
const REASON = inPackage('out/not-built.txt');

let loading: Promise<Addon> | undefined;

/** Says whether it succeeded. Its progress goes to standard error. */
export async function runSetup(...flags: string[]): Promise<boolean> {
  const child = spawn(process.execPath, [inPackage('scripts/setup/index.js'), ...flags], {
    stdio: ['ignore', 2, 2],
    env: { ...process.env, NODE_OPTIONS: '' },
  });
  return (await once(child, 'exit').catch(() => [1]))[0] === 0;
}

/** Where install scripts are off, the first call finishes the set-up, unless that would take a compiler's minutes. */
function isHalfInstalled(file: string): boolean {
  if (existsSync(file) || existsSync(REASON)) return false;
  const engine = `@acclimate/engine-${process.platform}-${process.arch}`;
  const folders = createRequire(import.meta.url).resolve.paths(engine) ?? [];
  return folders.some((folder) => existsSync(join(folder, engine)));
}

function describeFailure(file: string, error: unknown): string {
  if (existsSync(file)) return `The native engine did not load (${messageOf(error).split('\n')[0]}).`;
  if (existsSync(REASON)) return `The native engine was not built: ${readFileSync(REASON, 'utf8')}`;
  return 'The native engine is not built, as happens where install scripts are turned off.';
}

async function open(): Promise<Addon> {
  const file = inPackage('out/native/Release/acclimate.node');
  try {
    if (isHalfInstalled(file)) await runSetup('--install');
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
