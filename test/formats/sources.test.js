import { join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { LIMITS } from '../../dist/formats/index.js';
import { failure as failedRun, start } from '../cli/run.js';
import { contentOf, failure, fileOf, folderOf, jsonl, read } from './support.js';

const CSV = 'text,label\nGood.,pos\nBad.,neg\n';
const withoutIds = (documents) => contentOf(documents).map(({ id, ...document }) => document);

describe('gzip', () => {
  test.each([
    ['a.csv', CSV],
    ['a.jsonl', jsonl(Array(3000).fill({ text: 'Zoë 😀', label: 1 }))],
    ['a.txt', 'Zoë B-PER\nleft O\n'],
    ['a.txt', 'Rain.'],
  ])('%s reads as it does plain (%#)', async (name, text) => {
    expect(withoutIds(await read(fileOf(`${name}.gz`, gzipSync(text))))).toEqual(
      withoutIds(await read(fileOf(name, text))),
    );
  });

  test.each([[gzipSync(CSV).subarray(0, -6)], [CSV]])(
    'that is cut short, or is none, is an error (%#)',
    (bytes) =>
      expect(read(fileOf('a.csv.gz', bytes))).rejects.toMatchObject(failure('INPUT_INVALID', /gzip/)),
  );

  test('is held to the limits of its text', async () => {
    const mebibyte = gzipSync(Buffer.alloc(2 ** 20, 'a'));
    const file = fileOf('a.md.gz', Buffer.concat(Array(2000).fill(mebibyte)));
    await expect(read(file)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  });
});

test('JSON that nests past the limit is refused, and brackets in a text do not count', async () => {
  const nested = (depth) =>
    `{"text": "\\"${'['.repeat(500)}", "meta": ${'['.repeat(depth)}${']'.repeat(depth)}}`;
  expect(await read(fileOf('a.jsonl', nested(LIMITS.nesting - 1)))).toHaveLength(1);
  await expect(read(fileOf('a.jsonl', nested(LIMITS.nesting)))).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
    line: 1,
  });
});

describe('patterns', () => {
  const folder = folderOf({
    'x/b.txt': 'B',
    'x/a.txt': 'A',
    'x/y/a.txt': 'C',
    'x/d.md': 'D',
    'x/.e.txt': 'E',
    '[a].txt': 'F',
  });
  const textsOf = async (pattern) => (await read(pattern)).map(({ text }) => text).join('');

  test.each([
    ['x/*.txt', 'AB'],
    ['x/**/*.txt', 'ABC'],
    ['x/?.{md,txt}', 'ABD'],
    ['[a].txt', 'F'],
  ])('%s gives its files in order', async (pattern, expected) => {
    for (const base of [folder, relative('.', folder)])
      expect(await textsOf(join(base, pattern))).toBe(expected);
  });

  test('that match nothing are an error', () =>
    expect(read(join(folder, '*.csv'))).rejects.toMatchObject(failure('INPUT_NOT_FOUND', /\*\.csv/)));
});

describe('standard input', () => {
  const predictions = fileOf('a.jsonl', jsonl([{ label: 'pos' }, { label: 'pos' }]));
  function score(args, input) {
    const { child, ended } = start(['score', ...args, '--json']);
    child.stdin.on('error', () => {});
    child.stdin.end(input);
    return ended;
  }

  test('is told by its contents, and takes the column options', async () => {
    const flags = [
      '--text-column',
      'body',
      '--label-column',
      'y',
      '--separator',
      'tab',
      '--label-names',
      'neg',
      'pos',
    ];
    const { stdout } = await score([predictions, '-', ...flags], 'body\ty\nGood.\t1\nBad.\t0\n');
    expect(JSON.parse(stdout)).toMatchObject({ documents: 2, accuracy: 0.5 });
  });

  test('cannot serve twice', async () => {
    expect(await score(['-', '-'], CSV)).toMatchObject(failedRun('OPTION_INVALID'));
  });

  test('that is bad stops the command while more may come', async () => {
    const { child, ended } = start(['score', predictions, '-', '--input-format', 'jsonl']);
    child.stdin.write('{"text": "Rain."}\nbroken\n');
    expect(await ended).toMatchObject({ status: 1, stderr: expect.stringContaining('(standard input):2: ') });
  });
});
