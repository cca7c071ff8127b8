// Copies what `acclimate serve` needs for an export, on this platform, into FOLDER/node_modules.
//   node node_modules/acclimate/scripts/setup/for-serving.js FOLDER
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, sep } from 'node:path';
import { root, runScript, SetupError } from './run.js';

/** They build the addon, download, ask a teacher, draw a report, or write an export. */
const UNUSED = ['cmake-js', 'node-addon-api', 'adm-zip', 'global-agent', 'openai', 'd3-scale', 'onnx-buf'];
const { platform, arch } = process;
/** Within a package. */
const LEFT_OUT = [
  /^(node_modules|native|cmake|out)$|\.(map|[cm]?ts)$/,
  new RegExp(`^bin/napi-v\\d+/(?!${platform}($|/${arch}))`),
  new RegExp(`^tokenizers\\.(?!${platform}-(${arch}|universal))[\\w-]+\\.node$`),
  new RegExp(`^prebuilds/(?!${platform}-${arch})`),
];

/** @type {(name: string, from: string) => string} */
function folderOf(name, from) {
  const places = createRequire(join(from, 'package.json')).resolve.paths(`${name}/`) ?? [];
  const found = places.map((place) => join(place, name)).find(existsSync);
  if (!found) throw new SetupError(`${name} is not installed. Run: npm install ${name}`);
  return found;
}

runScript(() => {
  const [output] = process.argv.slice(2);
  if (!output || existsSync(join(output, 'node_modules')))
    throw new SetupError('Name a folder that has no node_modules.');
  const installed = dirname(root);
  const folders = new Set([root, folderOf('onnxruntime-node', root)]);
  for (const folder of folders) {
    const place = relative(installed, folder);
    if (place.startsWith('..'))
      throw new SetupError(`${folder} is not beside acclimate. Install both with npm, in an empty folder.`);
    const { dependencies = {} } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    for (const name of Object.keys(dependencies))
      if (!UNUSED.includes(name)) folders.add(folderOf(name, folder));
    const filter = (/** @type {string} */ path) =>
      !LEFT_OUT.some((pattern) => pattern.test(relative(folder, path).replaceAll(sep, '/')));
    cpSync(folder, join(output, 'node_modules', place), { recursive: true, dereference: true, filter });
  }
});
