// Runs jest, with this script's arguments, in the environment that the tests need.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { devPython } from './dev-python.js';
import { root, runScript } from './run.js';

runScript(() => {
  const jest = join(root, 'node_modules/jest/bin/jest.js');
  const { status } = spawnSync(
    process.execPath,
    ['--experimental-vm-modules', jest, ...process.argv.slice(2)],
    {
      cwd: root,
      stdio: 'inherit',
      env: { ACCLIMATE_TEST_PYTHON: join(devPython(), 'python'), ...process.env },
    },
  );
  process.exitCode = status ?? 1;
});
