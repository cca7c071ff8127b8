import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** Runs a script of test/reference/ with `request` as JSON on its standard input, and parses what it prints. */
export function reference(script, request) {
  const path = fileURLToPath(new URL(`../reference/${script}`, import.meta.url));
  const python = process.env.ACCLIMATE_TEST_PYTHON;
  if (!python) throw new Error('ACCLIMATE_TEST_PYTHON is not set: run the tests with `npm test`.');
  const options = { input: JSON.stringify(request), encoding: 'utf8', maxBuffer: 2 ** 30, stdio: 'pipe' };
  return JSON.parse(execFileSync(python, [path], options));
}
