// Makes the tarballs of a release: acclimate itself, and this platform's package with the addon in it.
//   node scripts/release.js FOLDER
// .github/workflows/release.yml runs it on each platform.
import { execSync } from 'node:child_process';
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { buildFolder } from './setup/addon.js';
import { PLATFORM } from './setup/cache.js';
import { compile } from './setup/compile.js';
import { hashOfSources } from './setup/fingerprint.js';
import { probe } from './setup/libraries.js';
import { describeLibtorch, libtorch } from './setup/libtorch.js';
import { packageFor } from './setup/prebuilt.js';
import { root, runScript, SetupError } from './setup/run.js';
import { PINNED } from './setup/wheels.js';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const output = resolve(process.argv[2] ?? 'out/release');

/** @type {(folder: string, flags?: string) => { filename: string, files: { path: string }[] }} */
function pack(folder, flags = '') {
  const env = { ...process.env, npm_config_pack_destination: output };
  const printed = JSON.parse(
    execSync(`npm pack --ignore-scripts --json ${flags}`, { cwd: folder, env, encoding: 'utf8' }),
  );
  return Object.values(printed)[0];
}

/** @param {object} own its package.json @param {(folder: string) => void} fill */
function makePackage(own, fill) {
  const folder = mkdtempSync(join(tmpdir(), 'acclimate-release-'));
  try {
    fill(folder);
    writeFileSync(join(folder, 'package.json'), `${JSON.stringify(own, undefined, 2)}\n`);
    console.log(join(output, pack(folder).filename));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function makeEngine() {
  const torch = libtorch();
  compile(buildFolder, { torch, cuda: undefined }, 'portable');
  const addon = join(buildFolder, 'Release', 'portable.node');
  const { libraries, problem } = probe(addon, join(torch, 'lib'));
  if (problem) throw new SetupError(`The addon does not load (${problem}). Run "npm run build" first.`);
  const loaded = new Set(libraries.map((file) => basename(file)));
  const own = ['lib', '../torch.libs']
    .filter((folder) => existsSync(join(torch, folder)))
    .flatMap((folder) =>
      readdirSync(join(torch, folder))
        .filter((name) => loaded.has(name))
        .map((name) => `${folder}/${name}`),
    );
  /** @type {import('./setup/prebuilt.js').Engine} */
  const engine = {
    sources: hashOfSources(),
    torch: describeLibtorch(torch).version,
    libraries: own,
  };
  const { version, license } = manifest;
  const description = `acclimate's native engine for ${PLATFORM}`;
  const only = {
    os: [process.platform],
    cpu: [process.arch],
    ...(process.platform === 'linux' && { libc: ['glibc'] }),
  };
  makePackage({ name: packageFor(PLATFORM), version, description, license, ...only, engine }, (folder) => {
    copyFileSync(addon, join(folder, 'acclimate.node'));
    copyFileSync(join(root, 'LICENSE'), join(folder, 'LICENSE'));
  });
}

/** A checkout cannot name the platforms' packages, since its lock would need them to be published already. */
function makeMain() {
  const platforms = Object.keys(PINNED.torch.wheels);
  const optionalDependencies = Object.fromEntries(
    platforms.map((each) => [packageFor(each), manifest.version]),
  );
  makePackage({ ...manifest, optionalDependencies }, (folder) => {
    for (const { path } of pack(root, '--dry-run').files) cpSync(join(root, path), join(folder, path));
  });
}

runScript(() => {
  mkdirSync(output, { recursive: true });
  makeEngine();
  makeMain();
});
