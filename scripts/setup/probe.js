// node probe.js ADDON [FOLDER]
// Loads the addon, and prints as JSON the libraries that this brought in. Windows also looks for them in FOLDER.
import { createRequire } from 'node:module';
import { delimiter } from 'node:path';

const loaded = () => /** @type {{ sharedObjects: string[] }} */ (process.report.getReport()).sharedObjects;

const [addon, folder] = process.argv.slice(2);
if (folder) process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
const before = new Set(loaded());
try {
  createRequire(import.meta.url)(addon);
  console.log(JSON.stringify(loaded().filter((file) => !before.has(file))));
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}
