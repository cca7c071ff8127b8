// Damaged samples of each format must give sound documents or one of our errors.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { readPredictions, readWordList } from '../../dist/formats/index.js';
import { anaforaXml, folderOf, jsonl, read, SEEDED } from './support.js';

const TEXT = 'Ann 😀 left\r\nsecret Rome.';
const span = { start: 0, end: 3, label: 'PER' };
const ROWS = [
  { id: 1, text: TEXT, spans: [{ ...span, fragments: [span] }], target: span, complete: false },
  { text: TEXT, label: [[0, 3, 'PER']], annotation_id: 1 },
  { text: TEXT, ents: [span], spans: { sc: [span] } },
  { text: TEXT, spans: [span], answer: 'accept', accept: ['a'] },
  { tokens: ['Ann', 'secret'], ner_tags: ['B-PER', 'O'] },
  [TEXT, { entities: [[0, 3, 'PER']] }],
  {
    data: { text: TEXT },
    annotations: [{ result: [{ type: 'labels', value: { ...span, labels: ['PER'] } }] }],
  },
  { content: TEXT, annotation: [{ label: ['PER'], points: [{ start: 0, end: 2 }] }] },
  { text: TEXT, annotations: [{ label: 'PER', start_offset: 0, end_offset: 3, user: 1 }] },
  { text: TEXT, 'q.responses': ['a'], 'q.responses.status': ['submitted'] },
  { fields: { text: TEXT }, responses: { q: [{ value: [span] }] } },
  { classes: [], annotations: [[TEXT, { cats: { a: 1, b: 0 } }]] },
  { text: TEXT, entities: [{ entity: 'B-PER', index: 1, start: 0, end: 3 }], Comments: [] },
  { text: 'Ann secret', labels: ['B-PER', 'O'] },
  { text: 'Ann', suggested: '[Ann](PER)', spans: null, checked: 'yes', target_in_text: '[Ann](target)' },
];
const SAMPLES = {
  'a.jsonl': jsonl(ROWS),
  'a.json': JSON.stringify(ROWS, null, 1),
  'a.csv':
    'Title\nid,text,suggested,spans,checked\n1,"Ann, secret","[Ann](PER), secret",,yes\n2,b,b,[b](X),partly\n',
  'a.tsv': '1\t"Ann" <e> secret </e>\n-1\tno <e> rain </e>\n',
  'a.txt': 'text;label\nsecret;1\n"a;b";0\n',
  'a.conll': '-DOCSTART- O\n\n# id = 1\nAnn B-PER\nsecret I-PER\n\nRome S-LOC\n',
  'a.conllu': '1-2\tsecret\t_\t_\t_\t_\t_\t_\t_\tner=S-PER\n1\ta\t_\t_\t_\t_\t_\t_\t_\t_\n',
  'a.iob': 'Ann|N|B-PER secret|N|O\nRome|N|B-LOC\n',
  'b.tsv':
    '#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.A|b\n\n#Text=secret\n1-1\t0-6\tsecret\tX[1]\n1-1.1\t2-6\tcret\tY\n',
  'b.csv': 'sentence_id,words,labels\n1,Ann,B-PER\n1,secret,O\n2,Rome,B-LOC\n',
  'c.csv': `tokens,ner_tags\n"['Ann', 'secret']",['B-PER' 'O']\n`,
  'b.txt': '__label__a secret\n__label__b Rain.\n',
  'doc.ann': 'T1\tPER 0 3\tAnn\nT2\tLOC 4 5;12 18\t😀 secret\nR1\tX Arg1:T1 Arg2:T2\n',
  'doc.xml': anaforaXml([
    ['0,3', 'PER'],
    ['4,5;11,17', 'LOC'],
  ]),
  'list.csv': 'phrase,label\n"a, secret",PER\n',
};
const PIECES = [
  '',
  '"',
  ',',
  ';',
  '\t',
  '\n',
  '\r',
  ' ',
  '[',
  ']',
  '](',
  ')',
  '{',
  '}',
  '\\',
  '<',
  '&',
  '-',
  '9',
  '😀',
  'O',
  'text',
];

const edits = fc.array(fc.tuple(fc.nat(), fc.nat(4), fc.constantFrom(...PIECES)), {
  minLength: 1,
  maxLength: 3,
});
const damaged = (sample, changes) =>
  changes
    .reduce(
      (characters, [at, cut, piece]) => characters.toSpliced(at % sample.length, cut, piece),
      [...sample],
    )
    .join('');

function expectOurs(error) {
  if (error.name !== 'AcclimateError') throw error;
  expect(`${error.message} ${error.cause}`).not.toContain('secret');
  return [];
}

async function check(file) {
  if (file.endsWith('list.csv')) return void (await readWordList(file).catch(expectOurs));
  for (const { text, spans = [], words = [], target } of await read(file).catch(expectOurs)) {
    const ranges = [...spans, ...words, ...(target ? [target] : [])];
    expect(typeof text).toBe('string');
    expect(ranges.filter(({ start, end }) => !(start >= 0 && start <= end && end <= text.length))).toEqual(
      [],
    );
  }
  const predictions = async () => {
    for (const { origin } of await readPredictions(file, { onWarning() {} }))
      expect(origin.file).toBeDefined();
  };
  await predictions().catch(expectOurs);
}

test.each(Object.entries(SAMPLES))('%s, damaged', async (name, sample) => {
  const file = join(folderOf({ [name]: sample, doc: TEXT, 'doc.txt': TEXT }), name);
  expect(await (name === 'list.csv' ? readWordList(file) : read(file))).not.toEqual([]);
  const property = fc.asyncProperty(edits, (changes) => {
    writeFileSync(file, damaged(sample, changes));
    return check(file);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 150 });
});

/** Each place in a value where another could stand. */
function* slotsOf(value) {
  if (typeof value !== 'object' || value === null) return;
  for (const key of Object.keys(value)) {
    yield [value, key];
    yield* slotsOf(value[key]);
  }
}

test('rows in which one value is of another kind', async () => {
  const file = join(folderOf(), 'a.jsonl');
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(null, [], {}, [null], [[]], { toString: 1 }, -1, ''),
  );
  const property = fc.asyncProperty(fc.constantFrom(...ROWS), fc.nat(), odd, (sample, at, value) => {
    const row = JSON.parse(JSON.stringify(sample));
    const slots = [...slotsOf(row)];
    const [holder, key] = slots[at % slots.length];
    holder[key] = value;
    writeFileSync(file, jsonl([row]));
    return check(file);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 600 });
});
