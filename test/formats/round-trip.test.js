import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { writePredictions } from '../../dist/formats/index.js';
import { score } from '../../dist/index.js';
import { entitiesOf, fileOf, folderOf, read, SEEDED } from './support.js';

const FILLERS = [
  'a',
  '😀',
  'ï',
  '\r\n',
  '\n',
  '\t',
  ' ',
  '. ',
  '"',
  ',',
  ';',
  "'",
  '=',
  '-',
  '1',
  '[',
  ']',
  '(',
  ')',
  '\\',
  '#',
];
const filler = fc.string({ unit: fc.constantFrom(...FILLERS), maxLength: 6 });
const visible = fc.constantFrom('a', '😀', '[', '"', '\\', '=');
const entity = fc.oneof(
  visible,
  fc.tuple(visible, filler, visible).map((parts) => parts.join('')),
);
const label = fc.constantFrom('PER', 'Day-Of-Week', '=X(1)', '-1');

/** A text, and spans that do not overlap. */
const tagged = fc
  .tuple(fc.array(fc.tuple(filler, entity, label), { maxLength: 3 }), filler)
  .map(([parts, end]) => {
    let text = '';
    const spans = parts.map(([before, words, label]) => {
      text += before + words;
      return { start: text.length - words.length, end: text.length, label };
    });
    return { text: text + end, spans };
  });

const rowsOf = (documents) =>
  documents.map(({ spans, label, ...rest }, index) => {
    const document = { id: `d${index}.txt`, origin: {}, ...rest };
    const quoting = spans?.map((span) => ({ ...span, text: document.text.slice(span.start, span.end) }));
    return {
      document,
      prediction: { id: document.id, ...(spans ? { spans: quoting } : { label, score: 0.5, scores: {} }) },
    };
  });

async function write(documents, format, name = `out.${format}`, options = {}) {
  const output = join(folderOf(), name);
  await writePredictions(rowsOf(documents), { format, output, ...options });
  return output;
}

const holds = (arbitrary, check) =>
  fc.assert(fc.asyncProperty(fc.array(arbitrary, { minLength: 1, maxLength: 4 }), check), {
    ...SEEDED,
    numRuns: 80,
  });

test.each([['csv'], ['brat'], ['jsonl', 'out.jsonl.gz']])(
  'spans read back the same from %s',
  (format, name = undefined) =>
    holds(tagged, async (documents) => {
      const found = await read(await write(documents, format, name));
      expect(found.map(({ id, text, spans }) => ({ id, text, spans }))).toEqual(
        documents.map((document, index) => ({ id: `d${index}.txt`, ...document })),
      );
    }),
);

test('labels and targets read back the same from CSV, in which no cell is a formula', () =>
  holds(fc.tuple(tagged, label), async (pairs) => {
    const documents = pairs.map(
      ([
        {
          text,
          spans: [span],
        },
        label,
      ]) => ({
        id: `=${label}`,
        text,
        label,
        target: span && { start: span.start, end: span.end },
      }),
    );
    const file = await write(documents, 'csv');
    expect((await read(file)).map(({ origin, ...document }) => document)).toEqual(documents);
    const cells = parse(readFileSync(file), { bom: true }).flat();
    expect(cells.filter((cell) => /^\s*[=+@-]/.test(cell) && !/^-\d+$/.test(cell))).toEqual([]);
  }));

test('CoNLL keeps every character but white space, and every entity', () =>
  holds(tagged, async (documents) => {
    const squeezed = (text) => text.replace(/\s/g, '');
    const contentOf = (all) => [
      squeezed(all.map(({ text }) => text).join('')),
      all.flatMap(entitiesOf).map(([label, words]) => [label, squeezed(words)]),
    ];
    expect(contentOf(await read(await write(documents, 'conll')))).toEqual(contentOf(documents));
  }));

test('CoNLL has a block for each sentence, and given tokens stay as they are', async () => {
  const free = { text: "Ann's in. Rain!", spans: [{ start: 0, end: 3, label: 'PER' }] };
  expect(readFileSync(await write([free], 'conll'), 'utf8')).toBe(
    "-DOCSTART-\tO\n\nAnn\tB-PER\n'\tO\ns\tO\nin\tO\n.\tO\n\nRain\tO\n!\tO\n\n",
  );
  const given = 'U.S.\tB-LOC\nNew York\tB-LOC\nCity\tI-LOC\n.\tO\n\n#\tO\n\n';
  expect(readFileSync(await write(await read(fileOf('a.conll', given)), 'conll'), 'utf8')).toBe(given);
});

test.each(['jsonl', 'csv', 'conll', 'brat', 'anafora'])(
  'score matches predictions in %s to their gold',
  async (format) => {
    const gold = fileOf('gold.conll', '😀 O\nAnn B-PER\n\nRome B-LOC\n\nRain O\n');
    const [first, second, third] = await read(gold);
    const predictions = await write([first, { ...second, spans: [] }, third], format);
    expect(await score({ predictions, gold })).toMatchObject({ precision: 1, recall: 0.5, documents: 3 });
  },
);

test('brat replaces its own output and never a corpus, and no id leads out of it', async () => {
  const documents = [{ id: '../up', text: 'Ann', spans: [{ start: 0, end: 3, label: 'PER' }] }];
  const output = await write(documents, 'brat');
  await write(documents, 'brat', 'unused', { output, overwrite: true });
  expect(readFileSync(join(output, '%2e./up.ann'), 'utf8')).toBe('T1\tPER 0 3\tAnn\n');
  const corpus = folderOf({ 'a.txt': 'Ann', 'a.ann': '', 'annotation.conf': '[entities]\n' });
  await expect(write(documents, 'brat', 'unused', { output: corpus, overwrite: true })).rejects.toMatchObject(
    { code: 'OUTPUT_EXISTS' },
  );
});

test.each(['csv', 'brat', 'conll'])('a text that %s cannot store is refused', (format) =>
  expect(write([{ text: 'a\0', spans: [] }], format)).rejects.toMatchObject({ code: 'OPTION_INVALID' }),
);
