// The commands that a report shows are run, by a real shell.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { commandLine } from '../../dist/report/commands.js';
import { bytesOf } from '../api/support.js';
import { jsonLines, workspace } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { tagged, textsOf } from '../support/toy.js';

/** The arguments that bash would pass to the command. */
function argumentsOf(command, cwd) {
  const script = `acclimate() { printf '%s\\0' "$@"; }\n${command}`;
  return execFileSync('bash', [], { input: script, cwd, encoding: 'utf8' }).split('\0').slice(0, -1);
}

/** The commands of a page, from the part with this id onwards. */
function commandsIn(file, id) {
  const [, rest] = readFileSync(file, 'utf8').split(`id="${id}"`);
  return Array.from(rest.matchAll(/<pre class="command">([^]*?)<\/pre>/g), ([, markup]) =>
    markup.replace(/<[^>]*>/g, '').replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code)),
  );
}

const NAME = `it's $(echo a) \`echo b\` *\u202E\n.jsonl`;
const files = {
  [NAME]: jsonLines(textsOf(tagged(12)).map((text) => ({ text }))),
  'gold.jsonl': jsonLines(tagged(12, 1)).replaceAll('PER', '-name'),
  'my hints.csv': 'rain,PER\n',
  'run.json': JSON.stringify({ method: { name: 'ptst', epochs: 1, frozenLayers: 1, temperature: 1.5 } }),
};
const COMMON = ['-o', 'out/', '--report', 'r.html', '--threads', '1', '--seed', '3'];
const GOLD = ['--label-map=-name=PER', '--ignore', 'Day-Of-Week'];

(process.platform === 'win32' ? describe.skip : describe)('in bash', () => {
  test('any path reaches the command as it is, and the command is printable', () => {
    const unit = fc.oneof(
      fc.constantFrom(...'\'"\\$`!#~=*?;&|<>(){} \t\n\u202E'),
      fc.string({ unit: 'binary', maxLength: 2 }),
    );
    const paths = fc
      .sample(fc.string({ unit }), { numRuns: 500, seed: 1 })
      .filter((path) => /^[^-\0][^\0]*$/.test(path));
    const command = commandLine('adapt', { model: '-m', data: { paths } });
    expect(argumentsOf(command, workspace({ a: '' }).folder)).toEqual(['adapt', './-m', ...paths]);
    expect(command).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  });

  test.each([
    ['adapt', [NAME, '--config', 'run.json', '--hints', 'my hints.csv', '--labelled', 'gold.jsonl']],
    ['train', ['gold.jsonl', '--set', 'epochs=2', '--set', 'dropout=false']],
  ])("%s's page has a command that makes the same model again", async (name, flags) => {
    const { folder, run } = workspace(files);
    expect(await run(name, tinyModel('bert-tagger'), ...flags, ...COMMON, ...GOLD)).toMatchObject({
      status: 0,
    });
    expect(
      await run(...argumentsOf(commandsIn(join(folder, 'r.html'), 'settings')[0], folder)),
    ).toMatchObject({
      status: 0,
    });
    expect(bytesOf(join(folder, 'out-again'))).toEqual(bytesOf(join(folder, 'out')));
    expect(existsSync(join(folder, 'r-again.html'))).toBe(true);
  });

  test('the terminal ends with five lines, whose command draws a test set', async () => {
    const { folder, run } = workspace(files);
    const flags = ['--config', 'run.json', '--test', 'gold.jsonl', ...COMMON, ...GOLD];
    const { stdout } = await run('adapt', tinyModel('bert-tagger'), NAME, ...flags);
    const lines = stdout
      .trimEnd()
      .split('\n\n')
      .at(-1)
      .split('\n')
      .map((line) => line.split(/ {2,}/));
    expect(lines.map(([name]) => name)).toEqual(['verdict', 'measured', 'signal', 'next', 'run']);
    expect(lines[0][1]).toContain('too small');
    expect(await run(...argumentsOf(lines[4][1], folder))).toMatchObject({ status: 0 });
    expect(readFileSync(join(folder, 'test-2.csv'), 'utf8')).toContain('Ann');
  });

  test('the next step can be followed to its end, on a table with columns of its own', async () => {
    const table = stringify(
      textsOf(tagged(12)).map((body) => ({ key: 'a', body })),
      { header: true },
    );
    const { folder, run } = workspace({ ...files, 'notes.csv': table });
    const flags = ['--config', 'run.json', '--text-column', 'body', ...COMMON];
    await run('adapt', tinyModel('bert-tagger'), 'notes.csv', ...flags);
    const [draw, rerun] = commandsIn(join(folder, 'r.html'), 'next').map((line) => argumentsOf(line, folder));
    expect(await run(...draw)).toMatchObject({ status: 0 });
    const sheet = join(folder, draw[draw.indexOf('-o') + 1]);
    const rows = parse(readFileSync(sheet), { columns: true, bom: true });
    writeFileSync(
      sheet,
      stringify(
        rows.map((row) => ({ ...row, checked: 'yes' })),
        { header: true },
      ),
    );
    const { status, stderr } = await run(...rerun);
    expect({ status, stderr }).toMatchObject({ status: 0, stderr: expect.not.stringMatching(/[A-Z]_[A-Z]/) });
  });
});
