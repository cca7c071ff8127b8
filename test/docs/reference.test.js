// The manual against the product: nothing that a user can name is missing from it, and its links lead somewhere.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parseValue } from '../../dist/cli/options.js';
import { createProgram } from '../../dist/cli/program.js';
import { DISTILL_DEFAULTS } from '../../dist/distill/settings.js';
import * as experimental from '../../dist/experimental.js';
import * as library from '../../dist/index.js';
import { chooseMethod } from '../../dist/methods/index.js';
import { supervised } from '../../dist/methods/supervised.js';
import { adaptSchema } from '../../dist/api/adapt.js';
import { anchorsOf, linksOf, PAGES, read, ROOT, rowsUnder } from './markdown.js';

const absentFrom = (page, names) =>
  names.filter((name) => !new RegExp(`(?<![\\w-])${name}(?![\\w-])`).test(read(page)));

test.each(PAGES)('the relative links of %s resolve', (page) => {
  const broken = linksOf(page).filter((link) => {
    if (URL.canParse(link)) return false;
    const [path, anchor] = link.split('#');
    const target = path ? posix.join(posix.dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test('docs/errors.md has every error code, and no other', () => {
  const codes = /type ErrorCode =([^;]*);/.exec(read('src/errors.ts'))[1].match(/[A-Z_]+/g);
  expect(
    rowsUnder('docs/errors.md', 'Codes')
      .map(({ code }) => code)
      .sort(),
  ).toEqual(codes.sort());
});

test('docs/cli.md has every command and flag, and no other flag', () => {
  const { commands } = createProgram({});
  const flags = commands
    .flatMap(({ options }) => options.flatMap(({ short, long }) => [short, long]))
    .filter(Boolean);
  expect(
    absentFrom('docs/cli.md', [...commands.map((command) => `acclimate ${command.name()}`), ...flags]),
  ).toEqual([]);
  const known = [...flags, '--help', '--version'];
  expect(
    read('docs/cli.md')
      .match(/(?<![\w-])--[a-z][\w-]*/g)
      .filter((flag) => !known.includes(flag)),
  ).toEqual([]);
});

test('docs/api.md has every export and option of adapt, and docs/extending.md every experimental export', () => {
  expect(absentFrom('docs/api.md', [...Object.keys(library), ...Object.keys(adaptSchema.shape)])).toEqual([]);
  expect(absentFrom('docs/extending.md', Object.keys(experimental))).toEqual([]);
});

test.each(['ptst', 'teacher-student', 'prototypes', 'train'])('the docs give the defaults of %s', (name) => {
  const own = rowsUnder(name === 'train' ? 'docs/methods.md' : 'docs/papers.md', name);
  const stated = (rows, column) =>
    Object.fromEntries(
      rows.filter((row) => row[column]).map((row) => [row.setting, parseValue(row[column])]),
    );
  const common = rowsUnder('docs/methods.md', 'Settings of every method');
  const defaults = { ...stated(common, 'default'), ...stated(common, name), ...stated(own, 'default') };
  if (name === 'train') return expect(defaults).toEqual(supervised.defaults);
  expect(defaults).toEqual(chooseMethod(name).settings);
  expect({ ...defaults, ...stated(own, 'paper') }).toEqual(chooseMethod(name, 'paper').settings);
});

test('docs/distill.md gives the defaults of distill', () => {
  const rows = rowsUnder('docs/distill.md', 'Options').filter((row) => row.default);
  expect(Object.fromEntries(rows.map((row) => [row.option, parseValue(row.default)]))).toEqual(
    DISTILL_DEFAULTS,
  );
});
