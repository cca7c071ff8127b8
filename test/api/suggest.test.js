import * as acclimate from '../../dist/index.js';
import { classified, tagged, textsOf } from '../support/toy.js';
import { adapt, failure, toyClassifier, toyTagger, weightsOf } from './support.js';

let tagger;
beforeAll(async () => (tagger = (await toyTagger()).model));

const suggest = (options) => acclimate.suggest({ model: tagger, threads: 1, ...options });
const familiar = textsOf(tagged(60, 1));

test('a row is a sentence, with its place in its document and the model’s guess', async () => {
  const documents = { a: `🌧 ${familiar.slice(0, 30).join('\n\n')}`, b: familiar.slice(30).join(' ') };
  const rows = await suggest({ data: Object.entries(documents).map(([id, text]) => ({ id, text })), n: 20 });
  expect(new Set(rows.map(({ id }) => id)).size).toBe(20);
  for (const { text, source, suggested, ...rest } of rows) {
    expect(documents[source.id].slice(source.start, source.start + text.length)).toBe(text);
    expect(text.match(/\./g)).toHaveLength(1);
    const { spans } = await tagger.predict(text);
    expect(suggested.spans).toEqual(spans.map((span) => ({ ...span, score: expect.closeTo(span.score, 5) })));
    expect(Object.keys(rest)).toEqual(['id']);
  }
});

test('what the model doubts comes first, and a second example of it gives way to another doubt', async () => {
  // Each of these words is an entity in half of the gold, so the model cannot be sure of it.
  const coins = (word) =>
    tagged(64, 2, { entities: { PER: [word] } }).map((row, index) => ({
      ...row,
      spans: index % 2 ? row.spans : [],
    }));
  const { model } = await toyTagger({ data: [...tagged(96), ...coins('no'), ...coins('not')] });
  const sure = ['the rain is.', 'on Ann in.', 'and Monday met.', 'since Friday is.', 'in the rain.'];
  const doubted = ['the no is.', 'on no in.', 'and no met.', 'the not is.'];
  const rows = await suggest({ model, data: [...sure, ...doubted], n: 2 });
  expect(rows.map(({ text }) => /\bnot?\b/.exec(text)?.[0]).sort()).toEqual(['no', 'not']);
});

test('a repeated sentence is suggested once, and a labelled one never, alone or in its document', async () => {
  const labelled = [
    { text: familiar[0], spans: [] },
    { text: `${familiar[1]} ${familiar[2]}`, spans: [] },
    { text: familiar[3] },
  ];
  const data = [...familiar.slice(0, 5), ...familiar.slice(0, 5)];
  const rows = await suggest({ data, labelled, n: 4 });
  expect(textsOf(rows).sort()).toEqual(familiar.slice(3, 5).sort());
});

test('random draws by its seed, whatever the model', async () => {
  const drawn = async (options) =>
    textsOf(await suggest({ data: familiar, n: 10, random: true, ...options }));
  const first = await drawn({});
  expect(await drawn({ model: (await toyTagger({ epochs: 1 })).model })).toEqual(first);
  expect(await drawn({ seed: 1 })).not.toEqual(first);
  expect(first).not.toEqual(familiar.slice(0, 10));
});

test('a classifier’s rows keep their target, and do not pass over a rare class', async () => {
  const { model } = await toyClassifier();
  const rare = { id: 'rare', text: 'no rain is', target: { start: 3, end: 7 } };
  const rows = await suggest({ model, data: [...classified(50, 1, { '-1': 'the' }), rare], n: 2 });
  expect(rows).toContainEqual({
    ...rare,
    source: { id: 'rare', start: 0 },
    suggested: { label: '1', score: expect.any(Number) },
  });
  expect(rows.filter((row) => 'label' in row)).toEqual([]);
});

test('a guess that nobody confirmed is never taken for gold', async () => {
  const rows = await suggest({ data: familiar, n: 8 });
  const call = { model: tagger, data: familiar };
  await expect(adapt({ ...call, labelled: rows })).rejects.toMatchObject({ code: 'NO_GOLD' });

  const confirmed = rows.slice(0, 3).map((row) => ({ ...row, spans: row.suggested.spans }));
  const mixed = await adapt({ ...call, labelled: [...confirmed, ...rows.slice(3)] });
  expect(mixed.report).toMatchObject({
    labelled: { documents: 3 },
    warnings: [expect.stringMatching(/^5 .*no gold/)],
  });
  expect(await weightsOf(mixed)).toEqual(await weightsOf(await adapt({ ...call, labelled: confirmed })));
});

test.each([
  [{ data: [' '] }, 'EMPTY_CORPUS', /no unlabelled text/],
  [{ data: familiar, n: 0 }, 'OPTION_INVALID', /"n"/],
])('%# is refused', (options, code, message) =>
  expect(suggest(options)).rejects.toMatchObject(failure(code, message)),
);
