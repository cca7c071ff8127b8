// A model reads new text as its gold taught it to, also once it is saved.
import { bioTags, placesOf, tagged } from '../support/toy.js';
import { adapt, f1Of, fileOf, load, readJson, toyTagger } from './support.js';

test('entities that go on over line ends in the gold are found whole, and those of other types are not joined', async () => {
  const entities = { PER: ['Ann\n\nJune'], 'Day-Of-Week': ['Monday', 'Friday'] };
  const { output, report } = await toyTagger({ data: tagged(128, 0, { entities }), epochs: 12 });
  expect(report.warnings.join()).not.toMatch(/cannot be tagged/);
  expect(readJson(output, 'acclimate.json').runOn).toEqual(['PER']);
  const saved = await load(output);
  const gold = tagged(16, 1, { entities });
  expect((await saved.predict(gold.map(({ text }) => text))).map(placesOf)).toEqual(
    gold.map(({ spans }) => spans),
  );
  const { spans } = await saved.predict('the rain on Monday\n\nFriday is the rain.');
  expect(spans.filter(({ text }) => text.includes('\n'))).toEqual([]);
});

describe('Chinese', () => {
  const CHARACTERS = {
    the: '这',
    and: '和',
    on: '于',
    in: '在',
    is: '是',
    rain: '雨',
    met: '见',
    since: '从',
    Ann: '李',
    June: '娜',
    Monday: '今',
    Friday: '明',
    '.': '。',
  };
  const sentences = (count, seed) =>
    tagged(count, seed).map((each) => bioTags(each).map(([word, tag]) => [CHARACTERS[word], tag]));
  const spaced = (all) =>
    fileOf('gold.conll', all.map((rows) => rows.map((row) => `${row.join(' ')}\n`).join('')).join('\n'));
  const unspaced = (all) =>
    all.map((rows) => ({
      text: rows.map(([character]) => character).join(''),
      spans: rows.flatMap(([, tag], start) =>
        tag.startsWith('B')
          ? [{ start, end: start + (rows[start + 1][1].startsWith('I') ? 2 : 1), label: tag.slice(2) }]
          : [],
      ),
    }));

  test.each([
    ['spaced', spaced],
    ['unspaced', unspaced],
  ])('that is trained %s scores the same either way', async (_, written) => {
    const saved = await load(
      (await toyTagger({ data: written(sentences(128, 0)), epochs: 20, headRate: 10 })).output,
    );
    const gold = sentences(32, 1);
    const f1 = await f1Of(saved, spaced(gold));
    expect(f1).toBeGreaterThan(0.9);
    expect(await f1Of(saved, unspaced(gold))).toBe(f1);
  });

  test('in a few labels respaces a trained model only if they are spaced', async () => {
    const { model } = await toyTagger();
    const scoresAlike = async (labelled) => {
      const { model: adapted } = await adapt({
        model,
        data: ['the rain.'],
        labelled,
        method: { name: 'ptst', epochs: 1, labelledEpochs: 1 },
      });
      const scores = async (text) => (await adapted.predict(text)).spans.map(({ score }) => score).join();
      return (await scores('the Ann met 雨 雨 rain.')) === (await scores('the Ann met 雨雨 rain.'));
    };
    expect([
      await scoresAlike(spaced(sentences(2, 0))),
      await scoresAlike(unspaced(sentences(2, 0))),
    ]).toEqual([true, false]);
  });
});
