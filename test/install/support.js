// Projects outside the checkout that install the package with npm, as a user does.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { workspace } from '../cli/run.js';
import { tinyModel } from '../support/models.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));

export const scratch = () => realpathSync(workspace().folder);

/** Without what npm tells its scripts, which would send another npm to this checkout. */
const environment = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package_|config_local_prefix)|INIT_CWD$|NODE_OPTIONS$)/.test(name),
  ),
);

/** `npm test` has left the addon in the cache. Were an install to compile it again, this would stop it. */
const noCompiling = scratch();
writeFileSync(join(noCompiling, 'ninja'), '#!/bin/sh\n[ "$1" = --version ] && echo 1.99.0\n', {
  mode: 0o755,
});

export function run(cwd, [program, ...args], env) {
  const PATH = `${noCompiling}${delimiter}${process.env.PATH}`;
  const { status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    encoding: 'utf8',
    env: { ...environment, PATH, npm_config_prefer_offline: 'true', HF_HUB_OFFLINE: '1', ...env },
  });
  return { status, stdout, stderr };
}

/** What a command prints. It must succeed. */
export function succeed(cwd, command, env) {
  const { status, stdout, stderr } = run(cwd, command, env);
  if (status !== 0) throw new Error(`${command.join(' ')} ended with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** The tarball. Its script is left out, since dist/ is built and other tests are reading it. */
export function pack() {
  const folder = scratch();
  const printed = succeed(root, ['npm', 'pack', '--ignore-scripts', '--json', '--pack-destination', folder]);
  return join(folder, JSON.parse(printed)[0].filename);
}

/** A project with the programs of app/ and a tiny model, in which npm has installed `source`, or several. */
export function install(source, env) {
  const folder = join(scratch(), 'my app');
  mkdirSync(folder);
  cpSync(fileURLToPath(new URL('app', import.meta.url)), folder, { recursive: true });
  cpSync(tinyModel('roberta-tagger'), join(folder, 'model'), { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  // npm then chooses the versions that it has fetched for the checkout, and needs no network.
  const { lockfileVersion, packages } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
  const needed = Object.entries(packages).filter(([path, { dev }]) => path && !dev);
  const lock = { lockfileVersion, packages: { '': {}, ...Object.fromEntries(needed) } };
  writeFileSync(join(folder, 'package-lock.json'), JSON.stringify(lock));
  succeed(folder, ['npm', 'install', '--no-audit', '--no-fund', ...[source].flat()], env);
  return folder;
}

export const command = (...args) => [join('node_modules', '.bin', 'acclimate'), ...args];

/** Runs app/adapt.mjs, and returns the libraries of libtorch that it loaded. */
export function expectToAdapt(folder, env) {
  const { losses, predictions, libraries } = JSON.parse(succeed(folder, ['node', 'adapt.mjs'], env));
  expect(losses).toEqual([expect.any(Number), expect.any(Number)]);
  expect(predictions).toMatchObject([{ spans: expect.any(Array) }]);
  return libraries;
}
