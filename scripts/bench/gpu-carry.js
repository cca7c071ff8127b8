// Packs what gpu.js needs beside the checkout on a machine with PyTorch and nvcc, but no Node and no network:
// Node itself, the packages that build and test the addon, dist/ and torch-struct. docs/gpu.md shows its use.
import { cpSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { devPython } from '../setup/dev-python.js';
import { outputOf, root, run, runScript, say, SetupError } from '../setup/run.js';
import { compileTypeScript } from '../setup/typescript.js';

const ARCHIVE = 'out/gpu-carry.tar.xz';
const UNUSED = [
  'typescript',
  'prettier',
  'eslint',
  '@typescript-eslint',
  '@types',
  'tokenizers*',
  'onnx*',
  'playwright*',
];

runScript(() => {
  compileTypeScript();
  const find = 'import importlib.util as u; print(u.find_spec("torch_struct").submodule_search_locations[0])';
  const torchStruct = outputOf(join(devPython(), 'python'), ['-c', find]);
  if (!torchStruct) throw new SetupError('Found no torch-struct. Run: node scripts/setup/index.js --dev');
  const carried = join(root, 'out', 'carried');
  mkdirSync(carried, { recursive: true });
  cpSync(torchStruct, join(carried, 'torch_struct'), { recursive: true });
  cpSync(process.execPath, join(carried, 'node'), { dereference: true });
  const left = [
    ...UNUSED.map((name) => `node_modules/${name}`),
    'node_modules/.bin',
    '*.map',
    '*.md',
    '*.d.ts',
  ];
  const parts = [...left.map((pattern) => `--exclude=${pattern}`), 'out/carried', 'node_modules', 'dist'];
  run('tar', ['--dereference', '-I', 'xz -3 -T0', '-cf', ARCHIVE, ...parts], {
    failure: 'tar or xz failed.',
  });
  rmSync(carried, { recursive: true });
  say(`Wrote ${ARCHIVE} (${(statSync(join(root, ARCHIVE)).size / 2 ** 20).toFixed(0)} MiB).`);
});
