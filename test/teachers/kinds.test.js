// A file, a model and a function as the teacher, and the options that name one.
import { join } from 'node:path';
import { z } from 'zod';
import { teacherReads, teacherShape } from '../../dist/api/teacher.js';
import { withTeacherFlags } from '../../dist/cli/teacher-flags.js';
import { refuseOverlap } from '../../dist/formats/overlap.js';
import { parseOptions } from '../../dist/options.js';
import { again, commandLine } from '../../dist/report/commands.js';
import { failure, fileOf, load, newFolder } from '../api/support.js';
import { tinyModel } from '../support/models.js';
import { placesOf, sentence, textsOf } from '../support/toy.js';
import { toyAnswer } from './mock-server.js';
import { ask, distinct, quoted } from './support.js';

const gold = distinct(12);
const texts = textsOf(gold);
const url = 'http://127.0.0.1:8080/v1';

test("a file's labels are renamed, and a text that the user has labelled too is a check, however it is spaced", async () => {
  const labels = fileOf(
    'taught.conll',
    '😀 O\n, O\nAnn B-person\nJune I-person\n! O\n\nMonday B-day-of-week\nRome B-LOC\n',
  );
  const labelled = [sentence(['😀,', ['Ann', 'PER'], ' June'], '!')];
  const { documents, checks, report } = await ask({
    teacher: { labels },
    labelMap: { person: 'PER' },
    labelled,
  });
  expect(documents.map(quoted)).toEqual([['Monday=Day-Of-Week', 'Rome=LOC']]);
  expect(checks.map(({ document, answer }) => quoted({ ...document, ...answer }))).toEqual([
    ['Ann  June=PER'],
  ]);
  expect(report).toMatchObject({ kind: 'labels', answers: 2, failed: 0 });
});

describe('a model', () => {
  const folder = tinyModel('bert-tagger');

  test('labels the pool as it predicts, without the labels that are not wanted', async () => {
    const model = await load(folder);
    const all = (await model.predict(texts)).map(placesOf);
    const { label } = all.flat()[0];
    const wanted = all.map((spans) =>
      spans.filter((span) => span.label === label).map((span) => ({ ...span, label: 'mine' })),
    );
    const unknownLabels = all.flat().length - wanted.flat().length;
    expect(unknownLabels).toBeGreaterThan(0);
    for (const teacher of [{ model }, { model: folder }]) {
      const { documents, report } = await ask({
        teacher,
        texts,
        names: ['mine'],
        labelMap: { [label]: 'mine' },
      });
      expect(documents.map(({ spans, complete }) => [spans, complete])).toEqual(
        wanted.map((spans) => [spans, undefined]),
      );
      expect(report).toMatchObject({ kind: 'model', answers: 12, unknownLabels });
    }
    const { documents, checks } = await ask({
      teacher: { model },
      texts,
      names: [],
      open: true,
      labelled: gold.slice(0, 2),
    });
    expect([...checks.map(({ answer }) => answer), ...documents].map(placesOf)).toEqual(all);
  });

  test('of another task, or with none of the labels, is refused', async () => {
    const teacher = { model: folder };
    await expect(ask({ teacher, texts, task: 'classification' })).rejects.toMatchObject(
      failure('WRONG_TASK', /teacher is for tagging/),
    );
    await expect(ask({ teacher, texts, names: ['drug'] })).rejects.toMatchObject(
      failure('OPTION_INVALID', /--label-map/),
    );
  });
});

describe('a function', () => {
  test('may give offsets or phrases, and new labels only where they are welcome', async () => {
    const spans = [
      { start: 0, end: 3, label: 'PER' },
      { text: 'rome', label: 'LOC' },
      { start: 5, end: 99, label: 'PER' },
    ];
    const options = {
      teacher: ({ text }) => (text === 'rain' ? undefined : { spans }),
      texts: ['Ann in Rome', 'rain'],
    };
    const [closed, open] = [await ask(options), await ask({ ...options, open: true })];
    expect([closed, open].map(({ documents }) => documents.map(quoted))).toEqual([
      [['Ann=PER']],
      [['Ann=PER', 'Rome=LOC']],
    ]);
    expect(closed.report).toMatchObject({
      kind: 'function',
      requests: 2,
      unplaced: 1,
      unknownLabels: 1,
      failed: 1,
    });
  });

  test('is never shown the gold that checks it', async () => {
    const questions = [];
    const teacher = (question) => (questions.push(question), toyAnswer(question.text));
    const { checks } = await ask({ teacher, texts, labelled: gold.slice(0, 3) });
    expect([checks.length, questions.length]).toEqual([3, 12]);
    expect([...new Set(questions.flatMap(Object.keys))]).toEqual(['id', 'text']);
  });

  test('that throws stops the run, which goes on from there unless it is overwritten', async () => {
    const [output, cause] = [newFolder(), new Error('Out of coffee.')];
    const answered = [];
    const upTo =
      (most) =>
      ({ text }) => {
        if (answered.length === most) throw cause;
        answered.push(text);
        return toyAnswer(text);
      };
    await expect(ask({ teacher: upTo(5), texts, output })).rejects.toMatchObject({
      code: 'TEACHER_FAILED',
      cause,
    });
    const { documents } = await ask({ teacher: upTo(Infinity), texts, output, resume: true });
    expect([answered, documents.map(placesOf)]).toEqual([texts, gold.map(placesOf)]);
    expect((await ask({ teacher: upTo(Infinity), texts, output, overwrite: true })).report.reused).toBe(0);
  });

  test('that never answers is given up on a signal', async () => {
    const controller = new AbortController();
    const teacher = () => new Promise(() => controller.abort());
    await expect(ask({ teacher, texts, signal: controller.signal })).rejects.toMatchObject({
      code: 'ABORTED',
    });
  });
});

describe('options', () => {
  test.each([
    ['http://me:secret@localhost', /expected one of \{ labels \}/],
    [{ url, model: 'a/b' }, /expected one of/],
    [null, /expected one of/],
    [{ url, budget: 0 }, /"teacher.budget"/],
    [{ url, key: 'secret' }, /"key"/],
  ])('the teacher %j is refused', (teacher, message) => {
    const parse = () => parseOptions(z.strictObject(teacherShape), { teacher });
    expect(parse).toThrow(message);
    expect(parse).not.toThrow(/secret/);
  });

  test.each([
    [{ guidelines: 'types.md' }, 'OPTION_INVALID'],
    [{ teacher: { model: 'a/b' }, allowHosts: ['llm.example'] }, 'OPTION_INVALID'],
    [{ teacher: { url }, guidelines: 'absent.md' }, 'INPUT_NOT_FOUND'],
    [{ teacher: { url }, guidelines: fileOf('types.docx', 'PK\0') }, 'INPUT_INVALID'],
    [{ teacher: { url }, names: [] }, 'OPTION_INVALID'],
    [{ teacher: { labels: 'absent.jsonl' } }, 'INPUT_NOT_FOUND'],
  ])('fail before any request: %#', async (options, code) => {
    await expect(ask(options)).rejects.toMatchObject({ code });
  });

  test("an output may not replace the teacher's files", async () => {
    const [file, model] = [fileOf('taught.jsonl', '{}'), tinyModel('bert-tagger')];
    for (const [output, options] of [
      [join(file, '..'), { teacher: { labels: file } }],
      [file, { guidelines: file }],
      [model, { teacher: { model } }],
    ])
      await expect(refuseOverlap(output, teacherReads(options))).rejects.toMatchObject(
        failure('OPTION_INVALID', /an input/),
      );
  });

  test('flags are laid over a config file', async () => {
    const teacherOf = async (flags, teacher) =>
      (await withTeacherFlags(flags, async () => ({ teacher }))).teacher;
    expect(await teacherOf({ teacherBudget: 9 }, { url, name: 'a' })).toEqual({ url, name: 'a', budget: 9 });
    expect(await teacherOf({ teacher: url }, { labels: 'a.jsonl' })).toEqual({ url });
    expect(await teacherOf({ teacher: 'localhost:8080' }, { name: 'a' })).toEqual({
      url: 'localhost:8080',
      name: 'a',
    });
    expect(await teacherOf({ teacher: 'C:\\models\\a' }, { url })).toEqual({ model: 'C:\\models\\a' });
    await expect(teacherOf({ teacher: 'a/b', teacherName: 'c' })).rejects.toMatchObject({
      code: 'OPTION_INVALID',
    });
  });

  test('the command that repeats a run has the teacher, and no secret', () => {
    const flagsOf = (options) =>
      commandLine('adapt', { model: 'm', data: 'd', ...options }).slice('acclimate adapt m d '.length);
    const teacher = { url: 'https://me:secret@llm.example/v1?key=secret', name: 'a', budget: 9, timeout: 5 };
    expect(flagsOf({ teacher, allowHosts: ['llm.example'], guidelines: 'g.md' })).toBe(
      '--teacher https://llm.example/v1 --teacher-name a --teacher-budget 9 --set teacher.timeout=5 --allow-host llm.example --guidelines g.md',
    );
    expect(flagsOf({ teacher: { labels: gold } })).toBe('--teacher-labels TEACHER');
    expect(flagsOf({ teacher: { model: 'a/b' } })).toBe('--teacher a/b');
    expect(again({ command: 'adapt', options: { teacher: toyAnswer } }, 'again')).toBeUndefined();
  });
});
