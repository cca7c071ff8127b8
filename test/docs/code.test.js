// Runs the sh, console and js blocks of a page in order, in a project of a user's. A block that has a file's name is saved under it.
import { execFile } from 'node:child_process';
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
import { serving } from '../serving/support.js';
import { blocksOf, ROOT } from './markdown.js';

/** The tests of installing run npm itself. */
const SHELL = `
npm() { :; }
acclimate() { node "$MAIN" "$@"; }
curl() { node -e 'fetch(process.argv[1], { method: "POST", body: process.argv[3] }).then((r) => r.text()).then(console.log)' "$@"; }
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
  const env = { ...process.env, MAIN, HF_HUB_CACHE: join(folder, 'hub'), HF_HUB_OFFLINE: '1' };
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
  let [printed, server] = ['', undefined];
  const run = async (...command) => (printed += (await promisify(execFile)(...command, project)).stdout);
  const sh = (code) => run('bash', ['-ec', SHELL + code]);
  async function typed(line) {
    const [, , command, ...args] = line.split(' ');
    // One would wait for a person, and the other for a signal.
    if (command === 'teach')
      return run(process.execPath, [join(ROOT, 'test/docs/person.js'), MAIN, command, ...args]);
    if (command === 'serve') return (server = await serving(join(project.cwd, args[0]), args.slice(1)));
    return sh(line.replace('127.0.0.1:8080', server?.address));
  }
  for (const { language, file, code } of blocksOf(page)) {
    if (file) writeFileSync(join(project.cwd, file), code);
    else if (language === 'js') await run(process.execPath, ['--input-type=module', '-e', code]);
    else if (language === 'sh') await sh(code);
    else for (const [, line] of code.matchAll(/^\$ (.*)/gm)) await typed(line);
    checkSheets(project.cwd);
  }
  return { printed, server };
}

test('the README’s code runs', async () => {
  const project = newProject();
  const { printed, server } = await follow('README.md', project);
  expect(printed).toMatch(/label: '(PER|LOC)'/);
  expect((await server.ask('/health')).body.model.labels).toContain('date');
  expect(readJson(join(project.cwd, 'adapted'), 'acclimate.json').source.name).toBe('dslim/bert-base-NER');
}, 300_000);

test('the tutorial’s code runs, and ends in a server that answers', async () => {
  const project = newProject();
  const { printed } = await follow('docs/tutorial.md', project);
  expect(printed).toMatch(/F1 [\d.]+ → [\d.]+[^]*\{"predictions":\[\{"id":"0","spans"/);
  expect(existsSync(join(project.cwd, 'report.html'))).toBe(true);
}, 300_000);
