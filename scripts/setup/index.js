// Makes the package ready to run, and does nothing where it already is.
//   --dev      also installs the Python tools that the tests and lint use
//   --install  is for npm's install step: the packages are npm's job, and a failed build is only a warning
//   --pack     is for npm pack, which needs dist/ and no addon
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildAddon } from './addon.js';
import { devPython } from './dev-python.js';
import { installPackages } from './packages.js';
import { isCheckout, isMachineFault, root, runScript, say } from './run.js';
import { compileTypeScript } from './typescript.js';

/** npm hides what an install script prints, so src/engine/addon.ts repeats the reason from here. */
const REASON = join(root, 'out', 'not-built.txt');

/** @param {string} reason */
function leaveUnbuilt(reason) {
  say(`${reason}\nTo set the engine up, run: npx acclimate setup`);
  mkdirSync(dirname(REASON), { recursive: true });
  writeFileSync(REASON, reason);
}

/** Formats and scoring work without the addon, so its absence must not fail a user's whole install. */
function tryToBuildAddon() {
  const { ACCLIMATE_SKIP_BUILD = '', _PACOTE_NO_PREPARE_: preparingGitDependency } = process.env;
  // From a git URL, npm installs a clone only to pack it, and then installs the package.
  if (isCheckout && preparingGitDependency) return;
  if (!/^(|0|false)$/i.test(ACCLIMATE_SKIP_BUILD)) return leaveUnbuilt('ACCLIMATE_SKIP_BUILD was set.');
  try {
    buildAddon({ install: true });
  } catch (error) {
    if (!isMachineFault(error)) throw error;
    leaveUnbuilt(error.message);
  }
}

runScript(() => {
  const { dev, install, pack } = parseArgs({
    options: { dev: { type: 'boolean' }, install: { type: 'boolean' }, pack: { type: 'boolean' } },
  }).values;
  if (!install) installPackages();
  compileTypeScript();
  if (dev) devPython();
  if (!pack) {
    rmSync(REASON, { force: true });
    if (install) tryToBuildAddon();
    else buildAddon();
  }
});
