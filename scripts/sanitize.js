// Runs tests under the address and undefined-behaviour sanitizers. It needs Linux and GCC.
// The addon is found beside dist/, so the instrumented one gets a copy of the package, in out/sanitized.
import { cpSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathWithBuildTools } from './setup/build-tools.js';
import { devPython } from './setup/dev-python.js';
import { libtorch } from './setup/libtorch.js';
import { outputOf, root, run, runScript } from './setup/run.js';

const copy = join(root, 'out', 'sanitized');
const { resolve } = createRequire(import.meta.url);

function build() {
  const settings = {
    CMAKE_PREFIX_PATH: join(libtorch(), 'share', 'cmake'),
    CMAKE_PROJECT_INCLUDE: join(root, 'scripts', 'sanitize.cmake'),
  };
  const options = [
    ...['--out', join(copy, 'out', 'native'), '--generator', 'Ninja', '--log-level', 'error'],
    ...Object.entries(settings).map(([name, value]) => `--CD${name}=${value}`),
  ];
  run(process.execPath, [resolve('cmake-js/bin/cmake-js'), 'build', ...options], {
    env: { CMAKE_BUILD_PARALLEL_LEVEL: '2', ...process.env, PATH: pathWithBuildTools() },
    failure: 'The addon did not compile with the sanitizers.',
  });
}

function copyPackage() {
  for (const name of ['dist', 'test', 'jest.config.js', 'out/fixtures']) {
    rmSync(join(copy, name), { recursive: true, force: true });
    if (existsSync(join(root, name))) cpSync(join(root, name), join(copy, name), { recursive: true });
  }
  // With no name, since jest warns of two packages that share one.
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ type: 'module' }));
}

/** The references run at full speed, without the sanitizers. */
function plainPython() {
  const file = join(copy, 'python');
  writeFileSync(file, '#!/bin/sh\nLD_PRELOAD= exec "$ACCLIMATE_PLAIN_PYTHON" "$@"\n', { mode: 0o755 });
  const python = process.env.ACCLIMATE_TEST_PYTHON ?? join(devPython(), 'python');
  return { ACCLIMATE_TEST_PYTHON: file, ACCLIMATE_PLAIN_PYTHON: python };
}

runScript(() => {
  build();
  copyPackage();
  // Node is not instrumented, so the runtime is loaded ahead of it.
  const libraries = ['libasan.so', 'libstdc++.so'].map((name) =>
    outputOf(process.env.CXX ?? 'c++', [`-print-file-name=${name}`]),
  );
  const env = {
    // Node and libtorch free little at exit.
    ASAN_OPTIONS: 'detect_leaks=0',
    UBSAN_OPTIONS: 'print_stacktrace=1',
    ...process.env,
    ...plainPython(),
    LD_PRELOAD: libraries.join(':'),
  };
  const tests = process.argv.length > 2 ? process.argv.slice(2) : ['test/engine'];
  const jest = [resolve('jest/bin/jest'), '--runInBand', '--testTimeout=900000', ...tests];
  run(process.execPath, ['--experimental-vm-modules', ...jest], {
    cwd: copy,
    env,
    failure: 'A test failed, or a sanitizer stopped it.',
  });
});
