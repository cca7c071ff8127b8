import { outputOf, run, SetupError } from './run.js';

const PRINT_TAG = 'import sys, pip; assert sys.version_info >= (3, 10); print(sys.implementation.cache_tag)';

/** @type {{ command: string, tag: string } | undefined} */
let found;

/** The Python whose pip fetches wheels. `tag`, such as cpython-311, tells whose wheels it can import. */
export function python() {
  if (found) return found;
  const candidates = process.env.PYTHON ? [process.env.PYTHON] : ['python3', 'python', 'py'];
  for (const command of candidates) {
    const tag = outputOf(command, ['-c', PRINT_TAG]);
    if (tag) return (found = { command, tag });
  }
  throw new SetupError(
    `Found no Python 3.10 or later with pip (tried ${candidates.join(', ')}). It is needed to fetch libtorch ` +
      'and the build tools. Install it (Debian: apt-get install python3-pip), or set PYTHON to its path.',
  );
}

/**
 * Unpacks one wheel, without its dependencies, into a folder.
 * @param {string} folder
 * @param {string[]} request pip's arguments that name the wheel
 * @param {string} otherwise what a user can do without it
 */
export function unpackWheel(folder, request, otherwise) {
  const options = ['--no-deps', '--no-compile', '--no-user', '--only-binary=:all:', '--target', folder];
  run(python().command, ['-m', 'pip', 'install', ...options, ...request], {
    failure: `pip could not install ${request[0]}. Check the network, pip's settings and the free space, or ${otherwise}.`,
    // pip's warning about root is about the system's packages, which are not touched.
    env: { ...process.env, PIP_ROOT_USER_ACTION: 'ignore' },
  });
}
