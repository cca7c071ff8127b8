// Holds the engine's includes to one direction, as eslint.config.js does the imports of src/.
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { root } from './setup/run.js';

/** From the top. A folder includes only itself and those after it. */
const LAYERS = ['binding', 'train', 'infer', 'team', 'model', 'store', 'crf', 'ops', 'matmul', 'core'];

/** gpu/ has the device's half of every layer below the binding, so it stands beside them. @type {(from: string, to: string) => boolean} */
const mayInclude = (from, to) =>
  to === 'gpu' ||
  (from === 'gpu' ? to !== 'binding' : LAYERS.includes(from) && LAYERS.indexOf(from) <= LAYERS.indexOf(to));

const files = readdirSync(join(root, 'native'), { recursive: true, encoding: 'utf8' });
for (const file of files.filter((name) => /\.(cpp|h|cu|cuh)$/.test(name))) {
  for (const [line, folder] of readFileSync(join(root, 'native', file), 'utf8').matchAll(
    /^#include "(\w+)\/.*/gm,
  )) {
    if (mayInclude(file.split(sep)[0], folder)) continue;
    console.error(`native/${file}: ${line}. Includes point down this list: ${LAYERS.join(' > ')}.`);
    process.exitCode = 1;
  }
}
