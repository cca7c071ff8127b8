// Makes the package ready to run, and does nothing where it already is.
//   --dev      also installs the Python tools that the tests and lint use
//   --install  is for npm's install step: the packages are npm's job, and a failed build is only a warning
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildAddon } from './addon.js';
import { devPython } from './dev-python.js';
import { installPackages } from './packages.js';
import { root, runScript, say, SetupError } from './run.js';
import { compileTypeScript } from './typescript.js';

/** Formats and scoring work without the addon, so its absence must not fail a user's whole install. */
function tryToBuildAddon() {
  const later = `To build it later, run: node "${join(root, 'scripts', 'setup', 'index.js')}"`;
  if (process.env.ACCLIMATE_SKIP_BUILD === '1') return say(`Skipping the addon. ${later}`);
  try {
    buildAddon();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(`${error.message}\nThe addon was not built. ${later}`);
  }
}

runScript(() => {
  const { dev, install } = parseArgs({
    options: { dev: { type: 'boolean' }, install: { type: 'boolean' } },
  }).values;
  if (!install) installPackages();
  if (dev) devPython();
  if (install) tryToBuildAddon();
  else buildAddon();
  compileTypeScript();
});
