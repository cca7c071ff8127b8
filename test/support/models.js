import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { reference } from './python.js';

const script = readFileSync(new URL('../reference/tiny_models.py', import.meta.url));
const version = createHash('sha256').update(script).digest('hex').slice(0, 16);
const fixtures = fileURLToPath(new URL(`../../out/fixtures/${version}`, import.meta.url));

function build() {
  mkdirSync(dirname(fixtures), { recursive: true });
  const folder = mkdtempSync(`${fixtures}.partial-`);
  try {
    reference('tiny_models.py', { folder });
    renameSync(folder, fixtures);
  } catch (error) {
    // Another test process may have finished first.
    if (!existsSync(fixtures)) throw error;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The folder of a model from tiny_models.py, such as `roberta-tagger`. It is shared: copy it to change it. */
export function tinyModel(name) {
  if (!existsSync(fixtures)) build();
  const folder = join(fixtures, name);
  if (!existsSync(folder))
    throw new Error(`No tiny model ${name}. There are: ${readdirSync(fixtures).join(', ')}`);
  return folder;
}
