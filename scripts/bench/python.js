// Runs the peers: a request goes in as JSON on standard input, and the answer comes back as JSON.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from '../setup/cache.js';
import { devPython } from '../setup/dev-python.js';
import { python } from '../setup/python.js';
import { root, run } from '../setup/run.js';

/** The folder of requirements.txt's packages, kept apart so that the tests' environment stays small. */
export function extraPackages() {
  const requirements = join(root, 'scripts/bench/requirements.txt');
  const hash = createHash('sha256').update(readFileSync(requirements)).digest('hex').slice(0, 12);
  return cached(`bench-${hash}-${python().tag}`, (folder) =>
    run(
      python().command,
      ['-m', 'pip', 'install', '--quiet', '--no-user', '--target', folder, '-r', requirements],
      {
        failure: "Could not install the benchmarks' peers. Check the network and pip's settings.",
        env: { ...process.env, PIP_ROOT_USER_ACTION: 'ignore' },
      },
    ),
  );
}

/**
 * @param {string[]} command a script, from the package's root, and its arguments
 * @param {object} request
 * @param {NodeJS.ProcessEnv} [env]
 */
export function askPython([script, ...args], request, env) {
  const quiet = {
    HF_HUB_DISABLE_PROGRESS_BARS: '1',
    TRANSFORMERS_VERBOSITY: 'error',
    ORT_DISABLE_TELEMETRY: '1',
  };
  const answer = execFileSync(join(devPython(), 'python'), [join(root, script), ...args], {
    input: JSON.stringify(request),
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
    env: { ...process.env, ...quiet, ...env },
  });
  return JSON.parse(answer);
}
