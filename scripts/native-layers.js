// Holds the engine's includes to one direction, as eslint.config.js does the imports of src/.
//   node scripts/native-layers.js [FOLDER]
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { root } from './setup/run.js';

/** From the top. A folder includes only itself and those after it. */
const LAYERS = ['binding', 'train', 'infer', 'team', 'model', 'backend', 'store', 'crf', 'core'];

const folder = process.argv[2] ?? join(root, 'native');
const includes = new Map(
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.(cpp|h|cu|cuh)$/.test(file))
    .map((file) => [
      file.replaceAll(sep, '/'),
      Array.from(
        readFileSync(join(folder, file), 'utf8').matchAll(/^\s*#\s*include\s*["<](.+?)[">]/gm),
        ([line, path]) => ({ path, quoted: line.endsWith('"') }),
      ),
    ]),
);

/** @param {string} fault */
function refuse(fault) {
  console.error(fault);
  process.exitCode = 1;
}

/** @type {(file: string, included: string) => string | undefined} */
function faultOf(file, included) {
  const [from, to] = [file, included].map((path) => LAYERS.indexOf(path.split('/')[0]));
  if (!includes.has(included)) return 'Name a file by its path from native/.';
  if (from < 0 || from > to) return `Includes point down this list: ${LAYERS.join(' > ')}.`;
  if (/^backend\/.+\//.test(included) && LAYERS[from] !== 'backend')
    return "Outside backend/, only backend's own top-level headers may be included.";
  return undefined;
}

const visited = new Set();
/** @param {string} file @param {string[]} trail the files through which it is included */
function visit(file, trail) {
  if (trail.includes(file))
    return refuse(`A cycle of includes: ${[...trail.slice(trail.indexOf(file)), file].join(' > ')}.`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const { path, quoted } of includes.get(file) ?? []) {
    if (!quoted && !includes.has(path)) continue;
    const fault = faultOf(file, path);
    if (fault) refuse(`${file} includes ${path}. ${fault}`);
    visit(path, [...trail, file]);
  }
}

for (const file of includes.keys()) visit(file, []);
