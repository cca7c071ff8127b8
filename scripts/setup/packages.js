import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, say } from './run.js';

/** @param {string} path */
function readJson(path) {
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
}

/** Installs what package-lock.json lists, unless exactly that is there. A published copy has no lock. */
export function installPackages() {
  /** @type {Record<string, { version: string, optional?: boolean }>} */
  const locked = readJson(join(root, 'package-lock.json'))?.packages ?? {};
  const stale = Object.entries(locked).find(([path, { version, optional }]) => {
    if (path === '') return false;
    const installed = readJson(join(root, path, 'package.json'));
    return installed ? installed.version !== version : !optional;
  });
  if (!stale) return;
  say(`Installing npm packages, since ${stale[0]} is missing or differs from package-lock.json.`);
  // With scripts, npm would start this set-up again. It would also inherit the flag of `npm pack --dry-run`.
  run('npm', ['ci', '--ignore-scripts', '--include=dev', '--no-dry-run', '--no-audit', '--no-fund'], {
    failure: "npm could not install the packages. Check the network and npm's settings.",
    shell: process.platform === 'win32',
  });
}
