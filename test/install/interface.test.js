// Users' programs and scripts depend on each name in interface.txt. To add new ones to it, run:
//   node scripts/interface.js --record
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const lines = (text) => text.trim().split(/\r?\n/);

const recorded = lines(readFileSync(new URL('interface.txt', import.meta.url), 'utf8'));

test('no export, member, command or flag is gone', () => {
  const script = fileURLToPath(new URL('../../scripts/interface.js', import.meta.url));
  const present = new Set(lines(execFileSync(process.execPath, [script], { encoding: 'utf8' })));
  expect(recorded.filter((name) => !present.has(name))).toEqual([]);
});

test.each([
  ['acclimate', '../../dist/index.js'],
  ['acclimate/experimental', '../../dist/experimental.js'],
])('the values that %s declares are there at run time', async (entry, file) => {
  const prefix = `${entry}: value `;
  const values = recorded.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  expect(values).not.toEqual([]);
  expect(Object.keys(await import(file))).toEqual(expect.arrayContaining(values));
});
