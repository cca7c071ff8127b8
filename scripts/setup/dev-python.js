import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder, PLATFORM } from './cache.js';
import { TORCH_VERSION, torchWheel } from './libtorch.js';
import { python } from './python.js';
import { root, run, say } from './run.js';
import { compileTypeScript } from './typescript.js';
import { PINNED } from './wheels.js';

const REQUIREMENTS = join(root, 'requirements-dev.txt');
const ADD_TO_PATH =
  'import pathlib, sys, sysconfig; pathlib.Path(sysconfig.get_path("purelib"), "torch.pth").write_text(sys.argv[1])';

/**
 * The virtual environment with the tests' reference libraries and the linters, made on first use.
 * Returns the folder of its programs.
 */
export function devPython() {
  const { command, tag } = python();
  const hash = createHash('sha256')
    .update(readFileSync(REQUIREMENTS))
    .update(`${TORCH_VERSION} ${tag}`)
    .digest('hex');
  const folder = join(cacheFolder(), `dev-${hash.slice(0, 12)}`);
  const bin = join(folder, process.platform === 'win32' ? 'Scripts' : 'bin');
  const interpreter = join(bin, 'python');
  // A virtual environment cannot be moved into place, so a file marks it as whole.
  const whole = join(folder, 'whole');
  if (existsSync(whole)) return bin;

  say(`Installing the Python tools for tests and lint in ${folder}.`);
  const failure = `Could not set up ${folder}. It needs pip 22.3 or later, the network and 1 GB of space.`;
  // Debian's Python lacks the module that would put pip into the environment.
  run(command, ['-m', 'venv', '--clear', '--without-pip', folder], { failure });
  const { index = '', wheels } = PINNED.torch;
  // The fetcher is in dist/.
  compileTypeScript();
  const torch = wheels[PLATFORM]?.[0].includes(tag.replace('cpython-', '-cp')) && torchWheel('python');
  // pip then finds torch installed, and fetches only what torch depends on.
  if (torch) run(interpreter, ['-c', ADD_TO_PATH, torch], { failure });
  // On Linux, the plain version is a CUDA build of several GB.
  const request =
    torch || process.platform !== 'linux'
      ? [`torch==${TORCH_VERSION}`]
      : [`torch==${TORCH_VERSION}+cpu`, '--extra-index-url', index];
  run(
    command,
    ['-m', 'pip', '--python', interpreter, 'install', '--quiet', '--no-user', ...request, '-r', REQUIREMENTS],
    { failure },
  );
  // Saves seconds on each import. Its status is ignored, as torch has files meant for newer Pythons.
  if (torch) spawnSync(interpreter, ['-m', 'compileall', '-qq', '-j0', torch]);
  writeFileSync(whole, '');
  return bin;
}
