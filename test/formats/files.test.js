import { execFileSync } from 'node:child_process';
import { symlinkSync, truncateSync } from 'node:fs';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import { LIMITS, readDocuments } from '../../dist/formats/index.js';
import { failure, fileOf, folderOf, jsonl, read, SEEDED, warningsOf } from './support.js';

const CONLL = 'Zoë B-PER\nleft O\n';
const idsOf = async (data) => (await read(data)).map(({ id }) => id);

describe('folders', () => {
  test('are read in order and in depth, without hidden files', async () => {
    const folder = folderOf({
      'b.txt': 'B.\r\n',
      'a/z.md': '\uFEFFZ.',
      '.git/x': 'X',
      '.hidden': 'H',
      'c.txt': '',
    });
    symlinkSync(folder, join(folder, 'loop'));
    const documents = await read(folder);
    expect(documents.map(({ id, text }) => [id, text])).toEqual([
      ['a/z.md', 'Z.'],
      ['b.txt', 'B.\r\n'],
      ['c.txt', ''],
    ]);
  });

  test('a licence beside data is left out with a warning, and beside texts is a text', async () => {
    const folder = folderOf({ 'a.conll': CONLL, LICENSE: 'Free.', 'a.LICENSE': 'Free.' });
    expect(await idsOf(folder)).toEqual(['a.conll#1']);
    expect(await read(folder, { format: 'conll' })).toHaveLength(1);
    expect(await warningsOf(folder)).toEqual([expect.stringMatching(/Left out LICENSE, a.LICENSE/)]);
    expect(await idsOf(folderOf({ 'a.txt': 'Rain.', README: 'Rain.' }))).toEqual(['README', 'a.txt']);
  });

  test.each([
    ['a binary file', Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 1])],
    ['UTF-16', Buffer.from('Rain', 'utf16le')],
    ['Latin-1', Buffer.from('café', 'latin1')],
  ])('%s is an error before any document is read', async (_, bytes) => {
    const folder = folderOf({ 'a.txt': 'Fine.', 'z.dat': bytes });
    const expected = { ...failure('INPUT_INVALID', /UTF-8/), file: join(folder, 'z.dat') };
    await expect(readDocuments(folder).next()).rejects.toMatchObject(expected);
  });

  test('a missing path is named, unless it is a sentence', async () => {
    await expect(read('no/such.txt')).rejects.toMatchObject(failure('INPUT_NOT_FOUND', /no\/such.txt/));
    await expect(read('Zoë has a fever.')).rejects.toMatchObject(
      failure('INPUT_NOT_FOUND', /^(?!.*fever).*array/),
    );
  });
});

describe('ids', () => {
  const folder = folderOf({ 'x/a.txt': 'A.', 'x/b.conll': CONLL, 'y/a.txt': 'A.' });

  test('do not depend on how the path is spelled', async () => {
    for (const path of [join(folder, 'x'), relative('.', join(folder, 'x')), `${folder}/y/../x/.`]) {
      expect(await idsOf(path)).toEqual(['a.txt', 'b.conll#1']);
    }
    expect(await idsOf(join(folder, 'x/b.conll'))).toEqual(['b.conll#1']);
  });

  test('take in parent folders where they would clash', async () => {
    const paths = [join(folder, 'x'), join(folder, 'y/a.txt')];
    expect(await idsOf({ paths })).toEqual(['x/a.txt', 'x/b.conll#1', 'y/a.txt']);
  });

  test('a file given twice is read once, with a warning', async () => {
    const paths = [join(folder, 'y'), join(folder, 'y/a.txt')];
    expect(await idsOf({ paths })).toEqual(['a.txt']);
    expect(await warningsOf({ paths })).toEqual([expect.stringMatching(/more than once/)]);
  });
});

describe('telling the format', () => {
  test.each([
    'Paris\nLondon\nRome\n',
    'Good morning\nThank you\nSee you\n',
    'Vitamin B-12\nRoute I-95\nBoeing B-52\n',
    'Send an e-mail',
    'Born in USA\nWorks for the NHS\nLives in NYC\n',
    'Blood type O',
    'CHIEF COMPLAINT\nCHEST PAIN\nPAST HISTORY\n',
    '\tIt rained.\n\tIt stopped.\n',
    'Text\tfrom\ta\tPDF\nhas\ttabs\nfor\tits\tspaces\n',
    '{curly} prose\n',
  ])('%j is plain text', async (text) => {
    expect(await read(fileOf('a.txt', text))).toMatchObject([{ text, origin: { format: 'text' } }]);
  });

  test.each([
    ['a.txt', 'The DET\ndog NOUN\nran VERB\n'],
    ['a.txt', 'Type O\nGroup O\n'],
    ['a.txt', '1\tWash the rice.\n2\tBoil it.\n3\tEat it.\n'],
    ['a.txt', 'Doctor\tAny pain?\nPatient\tNo pain.\n'],
    ['a.txt', 'Good case,1\nIt broke,0\n'],
    ['a.csv', 'a,b\n'],
  ])('%s with %j is unclear until its format is named', async (name, text) => {
    const file = fileOf(name, text);
    await expect(read(file)).rejects.toMatchObject(failure('FORMAT_UNCLEAR', /--input-format/));
    expect(await read(file, { format: 'text' })).toMatchObject([{ text }]);
  });

  test('as lines, each that is not empty is a document', async () => {
    const documents = await read(fileOf('a.txt', '\uFEFFid\ttext\r\n\r\n \n"Rain, then\nsun'), {
      format: 'lines',
    });
    expect(documents.map(({ id, text, origin }) => [id, text, origin.line])).toEqual([
      ['a.txt#1', 'id\ttext', 1],
      ['a.txt#2', '"Rain, then', 4],
      ['a.txt#3', 'sun', 5],
    ]);
  });

  test('JSON Lines is known by its contents', async () => {
    expect(await read(fileOf('a.txt', jsonl([{ text: 'A.' }])))).toMatchObject([{ text: 'A.' }]);
  });

  test('any file gives documents or one of our errors', async () => {
    const pieces = [
      '\t',
      ' ',
      '\n',
      '\r',
      'O',
      'B-X',
      '1',
      '-1',
      'a',
      '"',
      '#',
      '{"text":',
      '}',
      '<e>',
      '</e>',
      'label',
      'text',
    ];
    const neverCrashes = (name, text) =>
      read(fileOf(name, text)).then(
        (documents) => documents.every((document) => typeof document.text === 'string'),
        (error) => error.name === 'AcclimateError',
      );
    const names = fc.constantFrom('a.txt', 'a.tsv', 'a.conll', 'a.jsonl');
    const texts = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 30, size: 'max' });
    await fc.assert(fc.asyncProperty(names, texts, neverCrashes), { ...SEEDED, numRuns: 400 });
  });
});

describe('large input', () => {
  test('characters and line breaks may straddle reads', async () => {
    const documents = await read(fileOf('a.jsonl', '"😀a"\r\n'.repeat(20_000)));
    expect(documents.every(({ text, origin }, index) => text === '😀a' && origin.line === index + 1)).toBe(
      true,
    );
    expect(documents).toHaveLength(20_000);
  });

  test('a folder of many files holds little memory while it is read', () => {
    const files = 1000;
    const rows = jsonl([{ text: 'Rain. '.repeat(500) }]);
    const many = folderOf(
      Object.fromEntries(Array.from({ length: files }, (_, at) => [`${at}.jsonl`, rows])),
    );
    const script = `
      import { readDocuments } from '${new URL('../../dist/formats/index.js', import.meta.url)}';
      const heap = () => (gc(), process.memoryUsage().heapUsed);
      let [count, held] = [0, 0];
      for await (const _ of readDocuments(process.argv[1], { ignoreLabels: true })) if (++count === ${files}) held = heap();
      console.log(held - heap());`;
    const held = execFileSync(process.execPath, ['--expose-gc', '--input-type=module', '-e', script, many]);
    expect(Number(held) / files).toBeLessThan(600);
  });

  test('a document or line past its limit is refused', async () => {
    const file = fileOf('a.md', '');
    truncateSync(file, LIMITS.documentBytes + 1);
    await expect(read(file)).rejects.toMatchObject(failure('LIMIT_EXCEEDED', /32 MiB/));
    const long = fileOf('a.jsonl', Buffer.alloc(LIMITS.lineCharacters + 1, 'a'));
    await expect(read(long)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED', line: 1 });
  });

  test('timers run while endless items are read, and a signal stops them', async () => {
    function* endless() {
      for (;;) yield 'Rain.';
    }
    await expect(read(endless(), { signal: AbortSignal.timeout(30) })).rejects.toMatchObject({
      code: 'ABORTED',
    });
  });

  test('a signal ends the wait for an item', async () => {
    async function* stuck() {
      yield await new Promise(() => {});
    }
    await expect(read(stuck(), { signal: AbortSignal.timeout(10) })).rejects.toMatchObject({
      code: 'ABORTED',
    });
  });
});
