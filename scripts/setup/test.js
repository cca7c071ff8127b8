// Runs jest, with this script's arguments, in the environment that the tests need. With none, it leaves out the slow
// suites, and with --slow it runs only those.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { devPython } from './dev-python.js';
import { root, runScript } from './run.js';

/** They install, start ranks, kill processes, open a browser, or run every family or whole pages of the manual. */
const SLOW =
  'test/(install/|ranks/|resume/(predict|faults)|docs/code|(lesson|report)/page|serving/browser|api/families)';

runScript(() => {
  const given = process.argv.slice(2).map((each) => (each === '--slow' ? SLOW : each));
  const jest = join(root, 'node_modules/jest/bin/jest.js');
  const { status } = spawnSync(
    process.execPath,
    ['--experimental-vm-modules', jest, ...(given.length > 0 ? given : ['--testPathIgnorePatterns', SLOW])],
    {
      cwd: root,
      stdio: 'inherit',
      env: { ACCLIMATE_TEST_PYTHON: join(devPython(), 'python'), ...process.env },
    },
  );
  process.exitCode = status ?? 1;
});
