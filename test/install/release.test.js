// The tarballs of a release, on a machine that has only Node, npm and a shell.
import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { findCuda } from '../../scripts/setup/cuda.js';
import { expectToAdapt, install, root, scratch } from './support.js';

(findCuda() ? test.skip : test)(
  'with no compiler, no Python and no install scripts, the first call finishes the set-up',
  () => {
    const tools = scratch();
    for (const name of ['node', 'npm', 'sh'])
      symlinkSync(execFileSync('which', [name], { encoding: 'utf8' }).trim(), join(tools, name));
    const printed = execFileSync(process.execPath, [join(root, 'scripts/release.js'), scratch()], {
      encoding: 'utf8',
      stdio: 'pipe',
    });
    const app = install(printed.match(/^.*\.tgz$/gm), { PATH: tools, npm_config_ignore_scripts: 'true' });
    expect(existsSync(join(app, 'node_modules/acclimate/out'))).toBe(false);
    const libraries = expectToAdapt(app, { PATH: tools });
    expect(libraries).toContainEqual(expect.stringContaining('libtorch_cpu'));
    expect(libraries.filter((file) => !file.startsWith(app))).toEqual([]);
  },
);
