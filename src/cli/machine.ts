import { execFile } from 'node:child_process';
import { availableParallelism, totalmem } from 'node:os';
import { promisify } from 'node:util';
import { messageOf } from '../errors.js';
import { hubSettings } from '../pretrained/hub/settings.js';

/** The lines from the first of these programs that runs. */
async function linesOf(programs: string[], args: string[]): Promise<string[]> {
  for (const program of programs) {
    const answer = await promisify(execFile)(program, args, { timeout: 10_000 }).catch(() => null);
    if (answer) return answer.stdout.split(/\r?\n/).filter(Boolean);
  }
  return [];
}

async function versionOf(programs: string[], line = /./): Promise<string | null> {
  return (await linesOf(programs, ['--version'])).find((text) => line.test(text)) ?? null;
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
  const { PYTHON, CXX, CUDACXX, CUDA_HOME = '/usr/local/cuda' } = process.env;
  const [python, compiler, nvcc, gpus, hub] = await Promise.all([
    versionOf(PYTHON ? [PYTHON] : ['python3', 'python', 'py']),
    versionOf(CXX ? [CXX] : ['c++', 'g++', 'clang++']),
    versionOf(CUDACXX ? [CUDACXX] : ['nvcc', `${CUDA_HOME}/bin/nvcc`], /release/),
    linesOf(['nvidia-smi'], ['--query-gpu=name,driver_version', '--format=csv,noheader']),
    describeHub(),
  ]);
  return {
    node: process.versions.node,
    platform: `${process.platform}-${process.arch}`,
    cores: availableParallelism(),
    memoryBytes: totalmem(),
    python,
    compiler,
    nvcc,
    gpus,
    hub,
  };
}

export type Machine = Awaited<ReturnType<typeof describeMachine>>;
