// Holds the imports of src/ to one direction, and refuses cycles. Those of types, and dynamic ones, count too.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import ts from 'typescript';
import { root } from './setup/run.js';

/** From the top. A layer imports only itself and those after it. The files directly in src/ are the base. */
const LAYERS = [
  ...[
    'cli',
    'bench',
    'entry',
    'server',
    'api',
    'distill',
    'lesson',
    'report',
    'teachers',
    'methods',
    'training',
    'workspace',
    'model',
    'tasks',
    'scoring',
  ],
  ...['engine', 'onnx', 'pipeline', 'pretrained', 'families', 'formats', 'web', 'text', 'base'],
];

/** @type {(file: string) => number} */
const depthOf = (file) =>
  LAYERS.indexOf(
    file.includes('/') ? file.split('/')[0] : /^(index|experimental)\.ts$/.test(file) ? 'entry' : 'base',
  );

/** @type {(file: string) => string[]} */
const importsOf = (file) =>
  ts
    .preProcessFile(readFileSync(join(root, 'src', file), 'utf8'))
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => posix.join(posix.dirname(file), fileName).replace(/\.js$/, '.ts'));

/** @type {(message: string) => void} */
function refuse(message) {
  console.error(message);
  process.exitCode = 1;
}

const visited = new Set();

/** @type {(file: string, path: string[]) => void} */
function visit(file, path) {
  if (path.includes(file)) return refuse(`A cycle: ${[...path.slice(path.indexOf(file)), file].join(' → ')}`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const imported of importsOf(file)) {
    if (depthOf(file) < 0 || depthOf(imported) < depthOf(file))
      refuse(`${file} imports ${imported}. Imports point down this list: ${LAYERS.join(' > ')}.`);
    if (/^tasks\/.+\//.test(imported) && !file.startsWith('tasks/'))
      refuse(`${file} imports ${imported}. Outside tasks/, a task is reached through tasks/index.ts.`);
    visit(imported, [...path, file]);
  }
}

for (const file of readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' }))
  if (file.endsWith('.ts')) visit(file.replaceAll(sep, '/'), []);
