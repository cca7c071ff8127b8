import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { checkPredictionOutput, readPredictions, writePredictions } from '../../dist/formats/index.js';
import { anaforaFiles, failure, fileOf, folderOf, read, SEEDED } from './support.js';

const tagged = (id, text = 'June', spans = [{ start: 0, end: 4, label: 'Month' }]) => ({
  document: { id, text, origin: {} },
  prediction: {
    id,
    spans: spans.map((span) => ({ ...span, text: text.slice(span.start, span.end), score: 0.5 })),
  },
});
const classified = (label) => ({
  document: { id: 'a', text: '😀 pain', target: { start: 3, end: 7 }, label: 'gold', origin: {} },
  prediction: { id: 'a', label, score: 0.9, scores: { [label]: 0.9 } },
});
const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((path) => path.endsWith('.xml'))
    .sort();

async function write(rows, format, options) {
  const output = join(folderOf(), `out.${format}`);
  await writePredictions(rows, { format, output, ...options });
  return output;
}

test('JSON Lines has code-point offsets, and tsv a label on each line', async () => {
  expect(JSON.parse(readFileSync(await write([classified('1')], 'jsonl'), 'utf8'))).toEqual({
    id: 'a',
    text: '😀 pain',
    target: { start: 2, end: 6 },
    label: '1',
    score: 0.9,
    scores: { 1: 0.9 },
  });
  expect(readFileSync(await write([classified('1'), classified('-1')], 'tsv'), 'utf8')).toBe('1\n-1\n');
});

test('JSON Lines reads back the same', async () => {
  const piece = fc.string({
    unit: fc.constantFrom('a', '😀', 'ï', '\r\n', '"', '\u2028', '\0'),
    minLength: 1,
  });
  const readsBack = async (before, entity) => {
    const span = { start: before.length, end: before.length + entity.length, label: 'X' };
    const documents = await read(await write([tagged(3, before + entity, [span])], 'jsonl'));
    expect(documents).toMatchObject([{ id: 3, text: before + entity, spans: [span] }]);
  };
  await fc.assert(fc.asyncProperty(piece, piece, readsBack), { ...SEEDED, numRuns: 40 });
});

test("Anafora has the task's layout and offsets, and < and & read back", async () => {
  const row = tagged('news/R&D<1/R&D<1', '😀\r\nJune', [{ start: 4, end: 8, label: 'A<&>B' }]);
  const output = await write([row, tagged('note.txt', '', [])], 'anafora');
  expect(filesUnder(output)).toEqual([
    'news/R&D<1/R&D<1.TimeNorm.system.completed.xml',
    'note.txt/note.txt.TimeNorm.system.completed.xml',
  ]);
  const [value] = await readPredictions(output);
  expect(value).toMatchObject({ id: 'news/R&D<1/R&D<1', spans: [{ start: 2, end: 6, label: 'A<&>B' }] });
});

test('no id leads out of the Anafora folder', async () => {
  const ids = ['../up', 'a/../../up', '/root', '..', '', '.hidden', 'a\\..\\b', 'nul\0'];
  const output = await write(
    ids.map((id) => tagged(id)),
    'anafora',
  );
  expect(readdirSync(join(output, '..'))).toEqual(['out.anafora']);
  expect(filesUnder(output)).toHaveLength(ids.length);
});

test('a failure leaves nothing behind', async () => {
  async function* failing() {
    yield tagged('a');
    throw new Error('Broke.');
  }
  const folder = folderOf();
  const output = join(folder, 'out');
  for (const format of ['jsonl', 'anafora'])
    await expect(write(failing(), format, { output })).rejects.toThrow('Broke.');
  await expect(write([tagged('a'), tagged('a')], 'anafora', { output })).rejects.toMatchObject(
    failure('INPUT_INVALID', /own id/),
  );
  expect(readdirSync(folder)).toEqual([]);
});

test('an existing output is refused before any row is asked for, and replaced on request', async () => {
  const output = fileOf('out.tsv', 'earlier');
  const untouchable = {
    [Symbol.asyncIterator]: () => {
      throw new Error('A row was asked for.');
    },
  };
  await expect(write(untouchable, 'tsv', { output })).rejects.toMatchObject({ code: 'OUTPUT_EXISTS' });
  await write([classified('1')], 'tsv', { output, overwrite: true });
  expect(readFileSync(output, 'utf8')).toBe('1\n');
});

test('overwriting replaces earlier Anafora predictions, and never a corpus', async () => {
  const output = await write([tagged('a')], 'anafora');
  await write([tagged('b')], 'anafora', { output, overwrite: true });
  expect(readdirSync(output)).toEqual(['b']);
  const corpus = folderOf(anaforaFiles('a', 'June', []));
  await expect(write([tagged('a')], 'anafora', { output: corpus, overwrite: true })).rejects.toMatchObject({
    code: 'OUTPUT_EXISTS',
  });
});

test.each([
  ['spans as tsv', () => write([tagged('a')], 'tsv')],
  ['labels as Anafora', () => write([classified('1')], 'anafora')],
  ['Anafora with no folder', () => write([], 'anafora', { output: undefined })],
  ['an unknown format', () => write([], 'xml')],
  ['tsv for a tagger, asked beforehand', () => checkPredictionOutput({ format: 'tsv' }, 'tagging')],
])('%s is a wrong option', (_, call) => expect(call()).rejects.toMatchObject({ code: 'OPTION_INVALID' }));

test('a reader of standard output that leaves stops the work quietly', async () => {
  const script = `
    import { writePredictions } from '${new URL('../../dist/formats/index.js', import.meta.url)}';
    async function* rows() { for (;;) yield ${JSON.stringify(tagged('a'))}; }
    await writePredictions(rows(), { format: 'jsonl' });`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script]);
  let errors = '';
  child.stderr.on('data', (chunk) => (errors += chunk));
  const [first] = await once(child.stdout, 'data');
  child.stdout.destroy();
  const [status] = await once(child, 'close');
  expect([JSON.parse(String(first).split('\n')[0]).id, status, errors]).toEqual(['a', 0, '']);
});
