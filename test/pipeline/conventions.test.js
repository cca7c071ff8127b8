// Taggers that have learned a toy task under known conventions, and have then lost the record of them.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openModel } from '../../dist/model/open.js';
import { freeState } from '../../dist/model/state.js';
import {
  adapt,
  f1Of,
  fileOf,
  listOf,
  load,
  newFolder,
  readJson,
  shown,
  toyTagger,
  train,
} from '../api/support.js';
import { asForeign, editTensors } from '../pretrained/editing.js';
import { change, changedModel } from '../pretrained/support.js';
import { exported } from '../serving/support.js';
import { tinyModel } from '../support/models.js';
import { bioTags, LEARNING, sentence, tagged } from '../support/toy.js';

function foreign({ output }, rename = (label) => label) {
  const folder = newFolder();
  cpSync(output, folder, { recursive: true });
  const labels = Object.values(readJson(folder, 'config.json').id2label).map(rename);
  return change(asForeign(folder), { 'config.json': { id2label: { ...labels }, label2id: undefined } });
}

async function conventionsOf(folder) {
  const state = await openModel(folder, { threads: 1 });
  await freeState(state);
  return `${state.reader.units}/${state.scheme.name}`;
}

const suffixed = (label) => label.replace(/^([BI])-(.+)/, '$2-$1');
const outsideAs = (name) => (label) => (label === 'O' ? name : label);
const unseen = tagged(16, 9);

describe('a BIO tagger', () => {
  let toy;
  beforeAll(async () => (toy = await toyTagger()), 300_000);

  test.each([
    ...['LABEL_0', '0', 'X', 'o', 'OUT'].map((name) => [`${name} for O`, outsideAs(name)]),
    ['PER-B', suffixed],
    ['PER-B and -', (label) => outsideAs('-')(suffixed(label))],
  ])('with %s finds the same entities', async (_, rename) => {
    const model = await load(foreign(toy, rename));
    expect(model.labels).toEqual(toy.model.labels);
    expect(await f1Of(model, unseen)).toBe(1);
  });

  test('with PER-B and OUT learns a new type from gold that is spelled as it is', async () => {
    const rename = (label) => outsideAs('OUT')(suffixed(label));
    const entities = { PER: ['Ann', 'Ann June'], NEW: ['not'] };
    const lines = (document) =>
      bioTags(document)
        .map(([word, tag]) => `${word} ${rename(tag)}\n`)
        .join('');
    const data = fileOf('gold.conll', tagged(128, 1, { entities }).map(lines).join('\n'));
    const output = newFolder();
    await train({ model: foreign(toy, rename), data, addLabels: true, output, ...LEARNING });
    expect(Object.values(readJson(output, 'config.json').id2label).slice(5)).toEqual(['NEW-B', 'NEW-I']);
    expect(await f1Of(output, data)).toBe(1);
  });
});

describe('a tagger with no prefixes', () => {
  const entities = { NAME: ['Ann', 'June'], DAY: ['Monday'] };
  const TEXT = 'the Ann met on Monday.';
  let toy;
  beforeAll(
    async () => (toy = await toyTagger({ scheme: 'plain', data: tagged(128, 0, { entities }) })),
    300_000,
  );

  test.each(['0', 'X', 'OUT', 'none'])('and %s for O finds the same entities', async (name) => {
    expect(shown(await (await load(foreign(toy, outsideAs(name)))).predict(TEXT))).toEqual([
      'Ann=NAME',
      'Monday=DAY',
    ]);
  });

  test('and no names is told by its answers, whichever label is outside, and keeps that', async () => {
    const folder = editTensors(
      foreign(toy, (_, index) => `LABEL_${index}`),
      (tensors) => {
        for (const { values } of [tensors['classifier.weight'], tensors['classifier.bias']])
          values.push(...values.splice(0, values.length / 3));
      },
    );
    const model = await load(folder);
    const output = newFolder();
    const hints = listOf({ rain: 'O', June: 'LABEL_1' });
    await adapt({ model, data: tagged(8, 3, { entities }).map(({ text }) => text), hints, output });
    expect(readJson(output, 'acclimate.json').outside).toBe('LABEL_2');
    for (const each of [model, await load(output), await load(await exported(output))])
      expect(shown(await each.predict(TEXT))).toEqual(['Ann=LABEL_1', 'Monday=LABEL_0']);
  });
});

describe('a tagger of parts of speech', () => {
  test.each([
    [['NOUN', 'VERB', 'X', 'PUNCT', 'ADJ']],
    [['S', 'V', 'X', 'F', 'A']],
    [['LABEL_0', 'LABEL_1', 'LABEL_2', 'LABEL_3', 'LABEL_4']],
  ])('with %j tags every word, though most are X', async (labels) => {
    const data = tagged(128).map(({ text }) => ({
      text,
      spans: Array.from(text.matchAll(/\w+|\./g), ({ 0: word, index }) => ({
        start: index,
        end: index + word.length,
        label: { Ann: 'a', met: 'b', '.': 'c' }[word] ?? (word === 'June' ? 'd' : 'O'),
      })).filter(({ label }) => label !== 'O'),
    }));
    const order = { O: 2, a: 0, b: 1, c: 3, d: 4 };
    const model = await load(
      foreign(await toyTagger({ scheme: 'plain', data }), (label) => labels[order[label]]),
    );
    expect(shown(await model.predict('the Ann met rain.'))).toEqual(
      Object.entries({ the: 2, Ann: 0, met: 1, rain: 2, '.': 3 }).map(
        ([word, tag]) => `${word}=${labels[tag]}`,
      ),
    );
  });
});

describe('a tagger that knows no English', () => {
  const FILLERS = ['на', 'по', 'мы', 'не', 'за', 'от', 'был', 'дом', 'снег', 'шёл'];
  const NAMES = { PER: ['Анна', 'Иван', 'Олег', 'Вера'], LOC: ['Омск', 'Тула', 'Орёл'] };
  const DURATIONS = ['часа', 'дня', 'года'];
  const letters = [...new Set([...FILLERS, ...Object.values(NAMES).flat(), ...DURATIONS].join(''))];
  const pieces = [
    ...['[PAD]', '[UNK]', '[CLS]', '[SEP]', '[MASK]', '.', ',', '3', '5'],
    ...[...FILLERS, ...Object.values(NAMES).flat(), ...DURATIONS],
    ...[...DURATIONS, ...letters].map((piece) => `##${piece}`),
  ];

  function encoder() {
    const name = 'bert-classifier-vocab-only';
    const spare = readFileSync(join(tinyModel(name), 'vocab.txt'), 'utf8')
      .trim()
      .split('\n')
      .map((_, id) => `[unused${id}]`);
    const vocabulary = [...pieces, ...spare.slice(pieces.length)].join('\n');
    const changes = { 'vocab.txt': vocabulary, 'config.json': { architectures: ['BertModel'] } };
    return editTensors(changedModel(name, changes), (tensors) => {
      delete tensors['classifier.weight'];
      delete tensors['classifier.bias'];
    });
  }

  /** With `glued`, a number and its duration are two entities in one word. */
  const sentences = (glued) =>
    Array.from({ length: 192 }, (_, index) => {
      const pick = (values, step) => values[Math.floor(index * step) % values.length];
      const name = (label, step) => [
        pick(NAMES[label], step) + (index % 3 ? '' : pick(letters, step)),
        label,
      ];
      const time = [
        [pick(['3', '5'], 0.7), 'NUMBER'],
        [pick(DURATIONS, 0.9), 'PERIOD'],
      ];
      const parts = [[name('PER', 1.1)], [name('LOC', 1.3)], time].map((_, at, all) => all[(at + index) % 3]);
      const { text, spans } = sentence(
        parts.flatMap((part, at) => [pick(FILLERS, 1.7 + at), ...part, pick([...FILLERS, ','], 2.3 + at)]),
      );
      if (!glued || index % 2) return { text, spans };
      const gap = spans.find(({ label }) => label === 'NUMBER').end;
      const moved = (offset) => offset - Number(offset > gap);
      return {
        text: text.slice(0, gap) + text.slice(gap + 1),
        spans: spans.map(({ start, end, label }) => ({ start: moved(start), end: moved(end), label })),
      };
    });

  describe.each([0, 1, 2])('from the seed %d', (seed) => {
    test.each(['words/bio', 'words/iob1', 'pieces/bio'])('is found to be %s', async (conventions) => {
      const [units, scheme] = conventions.split('/');
      const toy = await toyTagger({ model: encoder(), data: sentences(units === 'pieces'), units, seed });
      // Where no entity touches one of its type, IOB1 is BIO with every B- spelled I-.
      const swapped = (label) => label.replace(/^[BI]/, (position) => (position === 'B' ? 'I' : 'B'));
      expect(await conventionsOf(foreign(toy, scheme === 'iob1' ? swapped : undefined))).toBe(conventions);
    });
  });

  test('and finds nothing is taken to be of the usual kind', async () => {
    const folder = editTensors(
      changedModel('bert-tagger'),
      (tensors) => (tensors['classifier.bias'].values[0] = 50),
    );
    expect(await conventionsOf(folder)).toBe('words/bio');
  });
});
