// Runs the sh and js blocks of a page in order, in a project of a user's. A block that has a file's name is saved under it.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { changedModel, readJson } from '../pretrained/support.js';
import { MAIN, workspace } from '../cli/run.js';
import { blocksOf, ROOT } from './markdown.js';

/** The tests of installing run npm itself. */
const SHELL = `
npm() { :; }
acclimate() { node "$MAIN" "$@"; }
npx() { "$@"; }
`;

/** The hub's cache holds a tiny random tagger under the real one's name, so nothing is downloaded. */
function newProject() {
  const cached = 'hub/models--dslim--bert-base-NER';
  const { folder } = workspace({
    [`${cached}/refs/main`]: 'tiny',
    'gold.conll': 'Priya B-PER\nleft O\nLeeds B-LOC\n',
  });
  const id2label = { ...['O', 'B-PER', 'I-PER', 'B-LOC', 'I-LOC'] };
  const standIn = changedModel('bert-tagger', { 'config.json': { id2label, label2id: null } });
  cpSync(standIn, join(folder, cached, 'snapshots/tiny'), { recursive: true });
  cpSync(join(ROOT, 'examples/messages'), join(folder, 'notes'), { recursive: true });
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(ROOT, join(folder, 'node_modules/acclimate'), 'junction');
  const env = { ...process.env, MAIN, HF_HUB_CACHE: join(folder, 'hub'), HF_HUB_OFFLINE: '1', PORT: '0' };
  return { cwd: folder, env };
}

/** In place of the person who labels them, accepts every row of the sheets that `suggest` wrote. */
function checkSheets(folder) {
  for (const name of readdirSync(folder).filter((each) => each.endsWith('.csv'))) {
    const text = readFileSync(join(folder, name), 'utf8');
    if (/^.*,checked$/m.test(text)) writeFileSync(join(folder, name), text.replace(/,,$/gm, ',,yes'));
  }
}

/** Gives what the blocks printed. A block that fails rejects with its command and its errors. */
async function follow(page, project) {
  const commands = {
    sh: (code) => ['bash', ['-ec', SHELL + code]],
    js: (code) => [process.execPath, ['--input-type=module', '-e', code]],
    // It would wait for a person.
    teach: (code) => [
      process.execPath,
      [join(ROOT, 'test/docs/person.js'), MAIN, ...code.trim().split(' ').slice(3)],
    ],
  };
  let printed = '';
  for (const { language: named, file, code } of blocksOf(page)) {
    const language = code.startsWith('$ npx acclimate teach') ? 'teach' : named;
    if (file) writeFileSync(join(project.cwd, file), code);
    else if (language in commands)
      printed += (await promisify(execFile)(...commands[language](code), project)).stdout;
    checkSheets(project.cwd);
  }
  return printed;
}

test('the README’s code runs', async () => {
  const project = newProject();
  expect(await follow('README.md', project)).toMatch(/label: '(PER|LOC)'/);
  expect(existsSync(join(project.cwd, 'lesson/model/config.json'))).toBe(true);
  expect(readJson(join(project.cwd, 'adapted'), 'acclimate.json').source.name).toBe('dslim/bert-base-NER');
});

test('the tutorial’s code runs, and ends in a server that answers', async () => {
  const project = newProject();
  expect(await follow('docs/tutorial.md', project)).toMatch(/F1 [\d.]+ → [\d.]+/);
  expect(existsSync(join(project.cwd, 'report.html'))).toBe(true);

  const server = spawn(process.execPath, ['server.mjs'], {
    ...project,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  try {
    const [line] = await Promise.race([once(server.stdout, 'data'), once(server, 'exit')]);
    const [, port] = /^Listening on (\d+)/.exec(line);
    const body = 'Priya is leaving from Leeds about 7.';
    const spans = await (await fetch(`http://127.0.0.1:${port}`, { method: 'POST', body })).json();
    expect(spans).not.toEqual([]);
    for (const { start, end, text } of spans) expect(body.slice(start, end)).toBe(text);
  } finally {
    server.kill();
  }
}, 300_000);
