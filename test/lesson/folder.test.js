import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { readAll } from '../../dist/formats/index.js';
import { LessonFolder, readHistory } from '../../dist/lesson/folder.js';
import { fileOf } from '../api/support.js';
import { jsonLines } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { tagged, textsOf } from '../support/toy.js';
import { answersIn, newLesson, play, teach } from './support.js';

const gold = tagged(200, 5);
const options = { model: tinyModel('roberta-encoder'), labelSet: ['PER', 'Day-Of-Week'] };
const failure = (promise) => promise.catch((error) => error);
let data;
beforeAll(() => (data = fileOf('data.jsonl', jsonLines(textsOf(gold).map((text) => ({ text }))))));

/** A process that answers until it is stopped or cannot, and prints each id that was acknowledged. */
function answering(output, limit = '') {
  const program = `
    import { teach } from ${JSON.stringify(new URL('../../dist/index.js', import.meta.url).href)};
    const lesson = await teach(${JSON.stringify({ ...options, data, output, threads: 1 })});
    for (let question; (question = await lesson.next()); console.log(question.id))
      await lesson.answer({ id: question.id, spans: [] }).catch(({ code }) => {
        console.log(code, lesson.counts.answered);
        process.exit();
      });`;
  const script = `trap '' XFSZ; ${limit} exec "$0" --input-type=module -e "$1"`;
  const child = spawn('bash', ['-c', script, process.execPath, program]);
  let printed = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (printed += text));
  return { child, lines: once(child, 'close').then(() => printed.trim().split('\n')) };
}

test('a second process is refused, and after kill -9 nothing that was acknowledged is lost or asked again', async () => {
  const output = newLesson();
  const { child, lines } = answering(output);
  await once(child.stdout, 'data');
  child.kill('SIGSTOP');
  expect((await failure(teach({ ...options, data, output }))).code).toBe('OUTPUT_BUSY');
  child.kill('SIGKILL');
  const acknowledged = await lines;
  const lesson = await teach({ ...options, data, output });
  expect(answersIn(lesson).map(({ id }) => id)).toEqual(expect.arrayContaining(acknowledged));
  for (let question; (question = await lesson.next());) expect(acknowledged).not.toContain(question.id);
  expect(statSync(output).mode & 0o077).toBe(0);
});

test('an answer that the disk cannot take is refused, and those before it stay', async () => {
  const output = newLesson();
  const lines = await answering(output, 'ulimit -f 2;').lines;
  expect(lines.pop()).toBe(`WRITE_FAILED ${lines.length}`);
  expect(answersIn({ output }).map(({ id }) => id)).toEqual(lines);
  expect((await teach({ ...options, data, output })).counts.answered).toBe(lines.length);
});

async function closedLesson() {
  const lesson = await teach({ ...options, data });
  await play(lesson, gold, 3);
  await lesson.dispose();
  return { ...options, data, output: lesson.output };
}

test('half a line at the end of either file is mended', async () => {
  const again = await closedLesson();
  const answers = join(again.output, 'answers.jsonl');
  appendFileSync(join(again.output, 'history.jsonl'), '{"kind":"ans');
  writeFileSync(answers, readFileSync(answers, 'utf8').slice(0, -9));
  const lesson = await teach(again);
  await play(lesson, gold, 1);
  expect([answersIn(lesson).length, (await readHistory(again.output)).events.length]).toEqual([4, 4]);
  expect(readdirSync(again.output).sort()).toEqual(['answers.jsonl', 'history.jsonl']);
});

test('answers that were edited by hand are set aside, and not written over', async () => {
  const again = await closedLesson();
  const mine = '{"text":"Mine.","spans":[]}\n';
  writeFileSync(join(again.output, 'answers.jsonl'), mine);
  expect(answersIn(await teach(again))).toHaveLength(3);
  const aside = readdirSync(again.output).find((name) => name.startsWith('answers-edited'));
  expect(readFileSync(join(again.output, aside), 'utf8')).toBe(mine);
});

test('a damaged history, a later format and another task are each refused', async () => {
  const again = await closedLesson();
  const file = join(again.output, 'history.jsonl');
  const history = readFileSync(file, 'utf8');
  expect((await failure(teach({ ...again, model: tinyModel('roberta-classifier') }))).code).toBe(
    'WRONG_TASK',
  );
  writeFileSync(file, history.replace('"answer"', '"answr"'));
  expect(await failure(teach(again))).toMatchObject({ code: 'CHECKPOINT_CORRUPT', file, line: 2 });
  writeFileSync(file, history.replace('"formatVersion":1', '"formatVersion":2'));
  expect((await failure(teach(again))).code).toBe('CHECKPOINT_MISMATCH');
});

test('a lesson of format version 1 opens whole', async () => {
  const fixture = fileURLToPath(new URL('../fixtures/v1/lesson', import.meta.url));
  const output = newLesson();
  cpSync(fixture, output, { recursive: true });
  const lesson = await teach({ ...options, data, output });
  expect(readdirSync(output)).toEqual(readdirSync(fixture));
  expect(answersIn(lesson)).toEqual(answersIn({ output: fixture }));
  expect([lesson.types, lesson.guidelines]).toEqual([
    ['person', 'Day-Of-Week', 'place'],
    'A month is no person.',
  ]);
  expect(lesson.counts).toMatchObject({
    answered: 6,
    checks: 1,
    skipped: 1,
    partial: 1,
    given: 1,
    incomplete: 6,
  });
});

test('offsets come back from the history and from the gold, whatever the characters', async () => {
  const word = fc.string({
    unit: fc.constantFrom('a', '😀', '字', 'ע', '\r\nb', '"', '\u2028c'),
    minLength: 1,
    maxLength: 4,
  });
  const property = fc.asyncProperty(word, word, word, async (before, own, after) => {
    const [output, header] = [newLesson(), { formatVersion: 1, task: 'tagging', types: ['x'] }];
    const spans = [{ start: before.length + 1, end: before.length + own.length + 3, label: 'x' }];
    const row = { id: 'a', text: `${before} a${own}a ${after}`, spans };
    const folder = await LessonFolder.open(output, { header, events: [], bytes: 0 }, () => undefined);
    await folder.commit({ kind: 'answer', rows: [row], check: false });
    await folder.close();
    expect((await readHistory(output)).events[0].rows).toMatchObject([row]);
    expect(await readAll(join(output, 'answers.jsonl'))).toMatchObject([row]);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});
