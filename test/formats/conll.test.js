import fc from 'fast-check';
import { contentOf, entitiesOf, failure, fileOf, read, SAVED_FORMS, SEEDED } from './support.js';

const CLEAN = 'Zoë\tB-PER\nSmith\tI-PER\nleft\tO\n\n😀\tO\nParis\tB-LOC\n';
const readConll = (text, options) => read(fileOf('a.conll', text), options);

test('a sentence is a document with its words and entities', async () => {
  const [first, second] = await readConll(CLEAN);
  expect(first).toMatchObject({
    id: 'a.conll#1',
    text: 'Zoë Smith left',
    origin: { line: 1, format: 'conll' },
  });
  expect(first.words.map(({ start, end }) => first.text.slice(start, end))).toEqual(['Zoë', 'Smith', 'left']);
  expect([first, second].map(entitiesOf)).toEqual([[['PER', 'Zoë Smith']], [['LOC', 'Paris']]]);
  expect(second.origin.line).toBe(5);
});

test.each(
  Object.entries({
    ...SAVED_FORMS,
    spaces: (text) => text.replaceAll('\t', '   '),
    'four columns': (text) => `-DOCSTART- -X- O O\n\n${text.replaceAll('\t', ' NN - ')}`,
    'white space between sentences': (text) => text.replace('\n\n', '\n\t\n'),
    'lower-case prefixes': (text) => text.replace(/\t[BIO]/g, (tag) => tag.toLowerCase()),
    'a header': (text) => `token\ttag\n${text}`,
    comments: (text) => `# sent_id = 1\n${text}`,
    'numbered tokens': () => '1\tZoë\tB-PER\n2\tSmith\tI-PER\n3\tleft\tO\n\n1\t😀\tO\n2\tParis\tB-LOC\n',
    IOB1: (text) => text.replaceAll('B-', 'I-'),
    BIOES: (text) => text.replace('I-PER', 'E-PER').replace('B-LOC', 'S-LOC'),
    BILOU: (text) => text.replace('I-PER', 'L-PER').replace('B-LOC', 'U-LOC'),
  }),
)('a file with %s reads the same, whatever its extension', async (_, change) => {
  const expected = contentOf(await readConll(CLEAN));
  for (const name of ['a.CONLL', 'a.txt', 'a.tsv', 'a']) {
    const documents = contentOf(await read(fileOf(name, change(CLEAN))));
    expect(documents).toEqual(expected.map((each, index) => ({ ...each, id: `${name}#${index + 1}` })));
  }
});

test('a type keeps its hyphens', async () => {
  expect(entitiesOf((await readConll('Monday B-Day-Of-Week\n'))[0])).toEqual([['Day-Of-Week', 'Monday']]);
});

test('each token with an unprefixed tag is its own span', async () => {
  const [document] = await readConll('has VERB\ngone VERB\nto O\nBonn PROPN\n');
  expect(entitiesOf(document)).toEqual([
    ['VERB', 'has'],
    ['VERB', 'gone'],
    ['PROPN', 'Bonn'],
  ]);
});

test('a token may be #, empty, white space, or hold a space', async () => {
  const [document] = await readConll('#\tO\n\tO\n \tO\nke s\tB-X\n#tag\tB-Y\n');
  const words = document.words.map(({ start, end }) => document.text.slice(start, end));
  expect(words).toEqual(['#', '', ' ', 'ke s', '#tag']);
  expect(entitiesOf((await readConll('# O\nin O\nNew York B-LOC\n'))[0])).toEqual([['LOC', 'New York']]);
});

test('a file of tokens alone has no gold', async () => {
  const [document] = await readConll('Rain\nfell\n');
  expect([document.text, document.spans]).toEqual(['Rain fell', undefined]);
});

test('a missing tag is an error with its line, unless labels are ignored', async () => {
  const text = 'a O\nsecret\nc O\n';
  await expect(readConll(text)).rejects.toMatchObject({
    ...failure('INPUT_INVALID', /^(?!.*secret)/),
    line: 2,
  });
  const [document] = await readConll(text, { ignoreLabels: true });
  expect([document.text, document.spans]).toEqual(['a secret c', undefined]);
});

test('any tokens come back as they were written', async () => {
  const token = fc.string({ unit: fc.constantFrom('a', '#', '"', '😀', 'ï', '<', '1', 'O'), minLength: 1 });
  const sentences = fc.array(fc.array(token, { minLength: 1 }), { minLength: 1 });
  const comesBack = async (written, separator, lineBreak) => {
    const lines = written.flatMap((words) => [...words.map((word) => `${word}${separator}O`), '']);
    const documents = await readConll(lines.join(lineBreak));
    expect(documents.map(({ text, words }) => words.map(({ start, end }) => text.slice(start, end)))).toEqual(
      written,
    );
  };
  await fc.assert(
    fc.asyncProperty(sentences, fc.constantFrom(' ', '\t'), fc.constantFrom('\n', '\r\n'), comesBack),
    SEEDED,
  );
});
