import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { evaluate } from '../../dist/index.js';
import { f1Of, fileOf, load, toyClassifier, toyTagger } from '../api/support.js';
import { tinyModel } from '../support/models.js';
import { classified, multiLabelled, placesOf, sentence, tagged, textsOf } from '../support/toy.js';
import { answersIn, askable, newLesson, play, teach } from './support.js';

const gold = tagged(300, 5);
const data = textsOf(gold);
const ENCODER = tinyModel('roberta-encoder');
let model;
beforeAll(async () => ({ model } = await toyTagger()));

const renaming =
  (names) =>
  ({ spans }) => ({ spans: spans.map((span) => ({ ...span, label: names[span.label] })) });
const OWN = { PER: 'who', 'Day-Of-Week': 'when' };

describe('questions', () => {
  test("the first has the source's guess, every fifth is a check, and no text comes twice", async () => {
    const some = [...new Set(data.slice(0, 90))];
    const lesson = await teach({ model, data: [...some, ...some] });
    const questions = [];
    for (let question; (question = await lesson.next());) questions.push(question);
    expect(textsOf(questions).sort()).toEqual(some.toSorted());
    expect(questions.slice(0, 15).map(({ check }) => check)).toEqual(
      Array.from({ length: 15 }, (_, at) => at % 5 === 4),
    );
    expect(placesOf(questions[0].suggested)).toEqual(placesOf(await model.predict(questions[0].text)));
  });

  test('documents are asked about by the sentence, which knows its neighbours', async () => {
    const lesson = await teach({ model, data: ['Ann met June. It is Monday. The rain is on.', 'No rain.'] });
    const [{ id }] = lesson.search('IS  monday').rows;
    expect(lesson.around(id)).toEqual({ before: ['Ann met June.'], after: ['The rain is on.'] });
    expect(lesson.around(lesson.search('No rain').rows[0].id)).toEqual({ before: [], after: [] });
    expect(lesson.search('rain', { limit: 1 })).toMatchObject({
      total: 2,
      rows: [{ text: 'The rain is on.' }],
    });
    expect(lesson.search('.*').total).toBe(0);
  });

  test('an answer can be changed and undone, and a skip too', async () => {
    const lesson = await teach({ model, data });
    const [first, second] = [await lesson.next(), await lesson.next()];
    const spans = [{ start: 0, end: 2, label: 'PER' }];
    await lesson.answer({ id: first.id, spans: [{ ...spans[0], label: 'per' }] });
    await lesson.answer({ id: first.id, spans: [] });
    await lesson.skip(second.id);
    expect(lesson.counts).toMatchObject({ answered: 1, skipped: 1 });
    expect(await lesson.undo()).toMatchObject({ undone: 'skip', question: { id: second.id } });
    expect(await lesson.undo()).toMatchObject({ undone: 'answer', question: { answer: { spans } } });
    expect(answersIn(lesson)).toEqual([{ id: first.id, text: first.text, spans, covers: lesson.types }]);
    await lesson.undo();
    expect([await lesson.undo(), answersIn(lesson)]).toEqual([undefined, []]);
  });

  test('a wrong answer is refused, and changes nothing', async () => {
    const lesson = await teach({ model, data: ['😀 Ann met June.'] });
    const { id } = await lesson.next();
    const span = (start, end, label = 'PER') => ({ start, end, label });
    for (const answer of [
      { id: 'other', spans: [] },
      { id },
      { id, label: 'PER' },
      ...[
        [span(3, 99)],
        [span(4, 4)],
        [span(1, 6)],
        [span(2, 3)],
        [span(3, 6, 'drug')],
        [span(3, 10), span(7, 15)],
      ].map((spans) => ({ id, spans })),
    ])
      await expect(lesson.answer(answer)).rejects.toMatchObject({ code: 'INPUT_INVALID' });
    await expect(lesson.answer(null)).rejects.toMatchObject({ code: 'OPTION_INVALID' });
    await lesson.answer({ id, spans: [span(3, 6)] });
    expect(answersIn(lesson)).toMatchObject([{ spans: [span(2, 5)] }]);
    await lesson.dispose();
    await expect(lesson.next()).rejects.toMatchObject({ code: 'LESSON_CLOSED' });
  });
});

describe('learning', () => {
  test("the guesses come to have the user's own types, and the running score shows it", async () => {
    const lesson = await teach({ model, data, labelSet: ['who', 'when'] });
    const [first] = await play(lesson, gold, 60, renaming(OWN));
    expect(first.suggested).toEqual({ spans: [] });
    const { model: now, source, curve, types, learning, counts } = await lesson.progress();
    expect([source.f1, learning, counts.checks]).toEqual([0, false, 12]);
    expect(now.f1).toBeGreaterThan(0.8);
    expect(curve.map(({ answers }) => answers)).toEqual([0, 12, 28, 48]);
    expect(types.reduce((sum, { count }) => sum + count, 0)).toBe(120);
    const { text, suggested } = await lesson.next();
    expect(placesOf(suggested)).toEqual(renaming(OWN)(gold.find((row) => row.text === text)).spans);
  });

  test('checks are not learned from, so wrong answers to them leave the guesses as they were', async () => {
    const guesses = [];
    for (const lies of [false, true]) {
      const lesson = await teach({ model, data });
      for (let turn = 0; turn < 15; turn++) {
        const { id, text, check } = await lesson.next();
        await lesson.answer({ id, spans: lies && check ? [] : gold.find((row) => row.text === text).spans });
        await lesson.settled();
      }
      guesses.push((await lesson.question(lesson.search('Ann').rows[0].id)).suggested);
    }
    expect(guesses[1]).toEqual(guesses[0]);
  });

  test('a slip is among the answers that the model doubts', async () => {
    const lesson = await teach({ model, data });
    await play(lesson, gold, 20);
    const { id, text } = await lesson.next();
    const [slip, other] = gold.find((row) => row.text === text).spans;
    await lesson.answer({
      id,
      spans: [{ ...slip, label: slip.label === 'PER' ? 'Day-Of-Week' : 'PER' }, other],
    });
    await lesson.settled();
    expect((await lesson.progress()).doubted.map((row) => row.id)).toEqual([id]);
  });

  test('finish writes a model and a report, scores test, and the lesson goes on', async () => {
    const output = newLesson();
    const options = {
      model,
      data,
      output,
      labelSet: ['PER', 'when'],
      test: tagged(40, 9),
      labelMap: { 'Day-Of-Week': 'when' },
    };
    const lesson = await teach(options);
    await expect(lesson.finish()).rejects.toMatchObject({ code: 'NO_GOLD' });
    await play(lesson, gold, 40, renaming({ ...OWN, PER: 'PER' }));
    await lesson.renameType('PER', 'who');
    const result = await lesson.finish();
    await result.model.dispose();
    expect(result.report.labelled.documents).toBe(40);
    expect(result.report.test.adapted.byLabel.who.f1).toBeGreaterThan(0.9);
    expect(result.report.test.source.byLabel.who.f1).toBeGreaterThan(0.9);
    expect((await load(join(output, 'model'))).labels.toSorted()).toEqual(['when', 'who']);
    expect(existsSync(join(output, 'report.html'))).toBe(true);

    const again = await teach(options);
    expect(again.types).toEqual(['who', 'when']);
    await play(again, gold, 5, renaming(OWN));
    const second = await again.finish();
    await second.model.dispose();
    expect(second.report.labelled.documents).toBe(45);
  });

  test('a classifier of targets', async () => {
    const rows = classified(80, 3).map(({ text, label }) => {
      const [before, word, after] = text.split(/<e> | <\/e>/);
      return {
        text: before + word + after,
        target: { start: before.length, end: before.length + word.length },
        label,
      };
    });
    const lesson = await teach({ model: (await toyClassifier()).model, data: rows });
    const [{ target, suggested, text }] = await play(lesson, rows, 20);
    expect(rows).toContainEqual({ text, target, label: suggested.label });
    const { model: finished } = await lesson.finish();
    expect(await f1Of(finished, rows)).toBeGreaterThan(0.9);
    await finished.dispose();
  });

  test.each([
    ['tagging', gold, ['PER', 'Day-Of-Week'], { spans: [] }],
    ['classification', classified(60), ['1', '-1'], { label: '', score: 0 }],
    ['multi-label', multiLabelled(60), ['weather', 'person', 'day'], { labels: [] }],
  ])('a bare encoder starts with no types, for %s', async (task, rows, types, nothing) => {
    const lesson = await teach({ model: ENCODER, data: textsOf(rows), task });
    for (const name of types) await lesson.addType(name);
    const [first] = await play(lesson, rows, 20);
    expect(first.suggested).toEqual(nothing);
    const progress = await lesson.progress();
    expect([progress.source, progress.warnings, progress.curve.at(-1).answers]).toEqual([undefined, [], 16]);
    expect(answersIn(lesson)).toHaveLength(20);
  });
});

describe('types', () => {
  test('an answer from before a type came says nothing of it, until it is revisited', async () => {
    const lesson = await teach({ model, data, labelSet: ['PER'] });
    await play(lesson, gold, 20, ({ spans }) => ({ spans: spans.filter(({ label }) => label === 'PER') }));
    await lesson.addType('Day-Of-Week');
    const { rows, total } = lesson.answers({ only: 'incomplete' });
    expect([total, rows[0].answer.unknown]).toEqual([20, ['Day-Of-Week']]);
    // The source finds every day in them, and is not wrong to.
    expect((await evaluate({ model, data: join(lesson.output, 'answers.jsonl') })).precision).toBe(1);
    await lesson.answer({ id: rows[0].id, spans: gold.find(({ text }) => text === rows[0].text).spans });
    expect(lesson.counts.incomplete).toBe(19);
    const { model: finished } = await lesson.finish();
    expect(await f1Of(finished, tagged(40, 9))).toBeGreaterThan(0.95);
    await finished.dispose();
  });

  test('renaming, merging and removing change the gold and the guesses, and can be undone', async () => {
    const { text, spans } = sentence(['the', ['Ann', 'PER'], 'on', ['Monday', 'Day-Of-Week']]);
    const lesson = await teach({ model, data: [text] });
    const { id } = await lesson.next();
    await lesson.answer({ id, spans });
    const said = async () =>
      [answersIn(lesson)[0], (await lesson.question(id)).suggested].map((own) =>
        own.spans.map(({ label }) => label).join(),
      );
    await lesson.renameType('PER', 'who');
    expect(await said()).toEqual(Array(2).fill('who,Day-Of-Week'));
    await lesson.mergeTypes('Day-Of-Week', 'who');
    expect([(await said())[0], lesson.types]).toEqual(['who,who', ['who']]);
    await lesson.undo();
    await lesson.removeType('who');
    await lesson.settled();
    expect(await said()).toEqual(Array(2).fill('Day-Of-Week'));
    await lesson.undo();
    expect(answersIn(lesson)[0].spans.map(({ label }) => label)).toEqual(['who', 'Day-Of-Week']);
    for (const name of ['WHO', 'O', 'B-x', ' ', 'a\nb']) await expect(lesson.addType(name)).rejects.toThrow();
    await lesson.addType('__proto__');
    await lesson.settled();
    expect((await lesson.progress()).warnings).toEqual([]);
  });
});

test('a phrase is offered where else it stands, and those marks are partial gold', async () => {
  const texts = ['met June on Monday.', 'rain in JUNE and june.', 'the Juneau rain.'].map(askable);
  const lesson = await teach({ model, data: texts });
  const { rows } = lesson.occurrences('June');
  expect(rows.map(({ text, start, end }) => text.slice(start, end))).toEqual(['June', 'JUNE', 'june']);
  await lesson.mark(rows.slice(1), 'PER');
  expect(answersIn(lesson)).toMatchObject([
    { text: texts[1], complete: false, spans: [{ label: 'PER' }, { label: 'PER' }] },
  ]);
  expect(lesson.occurrences('June').total).toBe(1);
  await expect(lesson.mark(rows.slice(1), 'PER')).rejects.toMatchObject({ code: 'INPUT_INVALID' });
  await lesson.settled();
  expect(await lesson.undo()).toEqual({ undone: 'marks' });
  expect(answersIn(lesson)).toEqual([]);
});

test('labels that the user has are brought in once, and their sentences are not asked about', async () => {
  const whole = { text: 'Ann met June. It is Monday.', spans: [{ start: 0, end: 3, label: 'who' }] };
  const options = {
    model,
    data: [whole.text, 'No rain.'],
    labelled: [whole],
    labelSet: ['who'],
    output: newLesson(),
  };
  const lesson = await teach(options);
  expect([(await lesson.next()).text, await lesson.next()]).toEqual(['No rain.', undefined]);
  await lesson.renameType('who', 'person');
  await lesson.dispose();
  const again = await teach(options);
  expect([again.types, again.counts.given, answersIn(again)[0].spans[0].label]).toEqual([
    ['person'],
    1,
    'person',
  ]);
});

describe('a teacher', () => {
  const disputed = (text) => text.includes('Friday');
  const says = ({ text }) => ({ spans: disputed(text) ? [] : gold.find((row) => row.text === text).spans });

  test.each([
    ['a function', says],
    ['a file', { labels: gold.map((row) => ({ ...row, ...says(row) })) }],
  ])('as %s makes the first guess, and is asked about first where the model differs', async (_, teacher) => {
    const lesson = await teach({ model, data, teacher });
    await lesson.settled();
    for (let turn = 0; turn < 3; turn++) {
      const { text, ...question } = await lesson.next();
      expect([disputed(text), question.suggestedBy, question.suggested]).toEqual([
        true,
        'teacher',
        { spans: [] },
      ]);
    }
  });

  test('as a model gives its guesses under the wanted names', async () => {
    const lesson = await teach({
      model: ENCODER,
      data,
      teacher: { model },
      labelSet: ['who', 'when'],
      labelMap: OWN,
    });
    const { text, suggested } = await lesson.next();
    expect(placesOf(suggested)).toEqual(renaming(OWN)(gold.find((row) => row.text === text)).spans);
  });

  test('that fails leaves the guesses to the model, and says so', async () => {
    const lesson = await teach({ model, data, teacher: () => Promise.reject(new Error('down')) });
    expect((await lesson.next()).suggestedBy).toBe('model');
    expect((await lesson.progress()).warnings).toEqual([expect.stringContaining('teacher fails')]);
  });
});

test('what cannot be a lesson is refused before anything is written', async () => {
  const output = newLesson();
  const codeOf = async (options) =>
    (await teach({ model, data, output, ...options }).catch((error) => error)).code;
  expect(await codeOf({ data: [' '] })).toBe('EMPTY_CORPUS');
  expect(await codeOf({ test: join(output, '..', 'missing.jsonl') })).toBe('INPUT_NOT_FOUND');
  expect(await codeOf({ labelled: classified(4) })).toBe('WRONG_TASK');
  expect(await codeOf({ signal: AbortSignal.abort() })).toBe('ABORTED');
  expect(await codeOf({ output: join(fileOf('notes.txt', 'Mine.'), '..') })).toBe('OUTPUT_EXISTS');
  expect(existsSync(output)).toBe(false);
});
