import { outputOf, SetupError } from './run.js';

const PRINT_TAG = 'import sys, pip; assert sys.version_info >= (3, 10); print(sys.implementation.cache_tag)';

export const pythonCommands = () => (process.env.PYTHON ? [process.env.PYTHON] : ['python3', 'python', 'py']);

/** @type {{ command: string, tag: string } | undefined} */
let found;

/** The Python of the tests, linters and benchmarks. `tag`, such as cpython-311, tells whose wheels it can import. */
export function python() {
  if (found) return found;
  const candidates = pythonCommands();
  for (const command of candidates) {
    const tag = outputOf(command, ['-c', PRINT_TAG]);
    if (tag) return (found = { command, tag });
  }
  throw new SetupError(
    `Found no Python 3.10 or later with pip (tried ${candidates.join(', ')}). The tests and linters ` +
      'need it. Install it (Debian: apt-get install python3-pip), or set PYTHON to its path.',
  );
}
