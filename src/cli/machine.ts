import { execFile } from 'node:child_process';
import { availableParallelism, totalmem } from 'node:os';
import { promisify } from 'node:util';
import { hubSettings } from '../checkpoint/hub/settings.js';
import { messageOf } from '../errors.js';

/** The first line of `--version` from the first of these programs that runs, or null. */
async function versionOf(programs: string[]): Promise<string | null> {
  for (const program of programs) {
    const answer = await promisify(execFile)(program, ['--version'], { timeout: 10_000 }).catch(() => null);
    if (answer) return answer.stdout.split(/\r?\n/)[0];
  }
  return null;
}

/** People paste this into bug reports, so it holds no token, and no password from the endpoint's address. */
async function describeHub() {
  try {
    const { endpoint, cache, token, offline } = await hubSettings();
    return { endpoint: endpoint.origin + endpoint.pathname, cache, hasToken: token !== undefined, offline };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

/** What the set-up and downloads depend on. The programs are those that scripts/setup looks for. */
export async function describeMachine() {
  const { PYTHON, CXX } = process.env;
  const [python, compiler, hub] = await Promise.all([
    versionOf(PYTHON ? [PYTHON] : ['python3', 'python', 'py']),
    versionOf(CXX ? [CXX] : ['c++', 'g++', 'clang++']),
    describeHub(),
  ]);
  return {
    node: process.versions.node,
    platform: `${process.platform}-${process.arch}`,
    cores: availableParallelism(),
    memoryBytes: totalmem(),
    python,
    compiler,
    hub,
  };
}

export type Machine = Awaited<ReturnType<typeof describeMachine>>;
