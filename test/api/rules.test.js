import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { evaluate } from '../../dist/index.js';
import { tinyModel } from '../support/models.js';
import { sentence, tagged } from '../support/toy.js';
import { adapt, failure, fileOf, listOf, load, newFolder, shown, toyTagger, withValues } from './support.js';

const DAY = 'Day-Of-Week';

let silent;
let toy;
beforeAll(async () => {
  silent = await withValues('bert-tagger', 'head.output.bias', [100]);
  toy = await toyTagger();
});

test('a rule matches whole words, in any case and with any white space, and the longest wins', async () => {
  const model = await load(silent, {
    rules: listOf({ ago: DAY, 'long ago': 'PER', 'o’clock': DAY, 'C++': 'per', 明日: DAY }),
  });
  const cases = {
    'Chicago agog agó ago2': [],
    '🌧AGO, (ago)': [`AGO=${DAY}`, `ago=${DAY}`],
    'long\r\n ago, along ago': ['long\r\n ago=PER', `ago=${DAY}`],
    "o'clock in c++ and c+": [`o'clock=${DAY}`, 'c++=PER'],
    雨は明日から: [`明日=${DAY}`],
  };
  expect((await model.predict(Object.keys(cases))).map(shown)).toEqual(Object.values(cases));
});

test('phrases that match alike but are spelled otherwise keep their own labels', async () => {
  const model = await load(silent, { rules: listOf({ Maße: DAY, Masse: 'PER', Buße: DAY }) });
  expect(shown(await model.predict('masse, maße, BUSSE'))).toEqual([
    'masse=PER',
    `maße=${DAY}`,
    `BUSSE=${DAY}`,
  ]);
});

test.each([
  ['relabels a span', { Monday: 'PER' }, ['Ann June=PER', 'Monday=PER']],
  ['removes one as O', { Monday: 'O' }, ['Ann June=PER']],
  ['leaves a longer one whole', { June: DAY }, ['Ann June=PER', `Monday=${DAY}`]],
  ['replaces all that it touches', { 'June on Monday': DAY }, [`June on Monday=${DAY}`]],
])('a rule %s', async (_, rows, expected) => {
  expect(
    shown(await (await load(toy.output, { rules: listOf(rows) })).predict('the Ann June on Monday.')),
  ).toEqual(expected);
});

describe('a list from a spreadsheet', () => {
  const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  const gold = [sentence([['daily', DAY], 'and', ['Müller, Jo', 'PER']])];

  test.each([
    ['commas', `phrase,label\ndaily,${DAY}\n"Müller, Jo",PER\n`],
    ['no header and no last line end', `daily,${DAY}\n"Müller, Jo",PER`],
    ['semicolons, a byte-order mark and CRLF', `\uFEFFPhrase;Label\r\ndaily;${DAY}\r\nMüller, Jo;PER\r\n`],
    ['semicolons and no header', `daily;${DAY}\nMüller, Jo;PER\n`],
    ['a sep= line', `sep=;\nphrase;label\ndaily;${DAY}\nMüller, Jo;PER\n`],
    ['tabs and CR', `phrase\tlabel\rdaily\t${DAY}\rMüller, Jo\tPER\r`],
    [
      'a title, empty rows and more columns',
      `My rules,,\n,,\nnote,Label,Word\nx, day-of-week , daily \n,,\n,PER,"Müller, Jo"\n`,
    ],
    ['a repeated row, and decomposed accents', `daily,${DAY}\nDaily,${DAY}\n"Mu\u0308ller, Jo",PER\n`],
  ])('with %s reads the same', async (_, content) => {
    expect(await evaluate({ model: silent, data: gold, rules: fileOf('rules.csv', content) })).toMatchObject({
      f1: 1,
    });
  });

  test.each([
    ['no rows', 'phrase,label\n', /empty/, undefined],
    ['a row with no label', 'phrase,label\ndaily,PER\nweekly\n', /no label/, 3],
    ['an unquoted comma', 'Müller, Jo,PER\n', /more than two/, 1],
    ['an unquoted comma under a header', 'phrase,label\ndaily,PER,PER\n', /more cells/, 2],
    ['two labels for a phrase', `daily,PER\nDAILY,${DAY}\n`, /line 1/, 2],
    ['an open quotation mark', 'phrase,label\n"daily,PER\n', /quotation/, undefined],
    ['UTF-16', utf16('phrase\tlabel\ndaily\tPER\n'), /UTF-8/, undefined],
  ])('with %s is an error that names the cause', async (_, content, message, line) => {
    const file = fileOf('rules.csv', content);
    await expect(evaluate({ model: toy.model, data: gold, rules: file })).rejects.toMatchObject({
      ...failure('INPUT_INVALID', message),
      file,
      ...(line && { line }),
    });
  });
});

test('scores come with and without rules, which never change the weights', async () => {
  const rules = listOf({ not: DAY });
  const gold = [sentence(['the', ['Ann', 'PER'], 'is', ['not', DAY]]), { text: 'no gold' }];
  const plain = await evaluate({ model: toy.model, data: gold });
  const ruled = await evaluate({ model: toy.model, data: gold, rules });
  expect(plain.warnings).toEqual([expect.stringMatching(/^1 document/)]);
  expect(plain).not.toHaveProperty('withoutRules');
  expect(ruled).toMatchObject({ f1: 1, withoutRules: plain });

  const call = { model: toy.model, data: tagged(8), test: gold, method: 'ptst' };
  const [{ report }, { report: bare }] = [await adapt({ ...call, rules }), await adapt(call)];
  expect(report.test).toMatchObject({
    source: { f1: plain.f1 },
    adapted: { f1: 1, withoutRules: { f1: bare.test.adapted.f1 } },
  });
  expect(report.test.summary).toMatch(/without rules/);
  expect(report.epochs.map(({ loss }) => loss)).toEqual(bare.epochs.map(({ loss }) => loss));
});

describe('saved rules', () => {
  const phrases = [
    '=1+2',
    '-5+x',
    '@home',
    '＝x',
    "'tis",
    "'=y",
    'say "hi"',
    'a,b;c\td',
    'two\nlines',
    'label',
  ];
  const saved = async (rules) => {
    const folder = newFolder();
    await (await load(silent, { rules })).save(folder);
    return folder;
  };

  test('come back the same, and none is a formula to a spreadsheet', async () => {
    const folder = await saved(phrases.map((phrase) => ({ phrase, label: 'PER' })));
    expect(readFileSync(join(folder, 'rules.csv'), 'utf8')).not.toMatch(/^"?[=+\-@＝]/m);
    expect((await (await load(folder)).predict(phrases)).map(shown)).toEqual(
      phrases.map((phrase) => [`${phrase}=PER`]),
    );
  });

  test('can be replaced, or turned off', async () => {
    const folder = await saved(listOf({ rain: 'PER' }));
    const found = async (rules) => shown(await (await load(folder, { rules })).predict('no rain'));
    expect([await found(listOf({ no: DAY })), await found(false)]).toEqual([[`no=${DAY}`], []]);
  });

  test('may be none', async () =>
    expect(shown(await (await load(await saved([]))).predict('no rain'))).toEqual([]));
});

test('rules for a classifier are an error', () =>
  expect(load(tinyModel('bert-classifier'), { rules: listOf({ no: '1' }) })).rejects.toMatchObject({
    code: 'WRONG_TASK',
  }));
