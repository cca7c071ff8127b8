// From what a teacher says to labels.
import fc from 'fast-check';
import { valuesIn } from '../../dist/teachers/endpoint/reply.js';
import { FORMS } from '../../dist/teachers/forms.js';
import { placeQuotes } from '../../dist/teachers/place.js';

/** The text, with brackets around each placed phrase, and the number that had no place. */
function placed(text, phrases) {
  const spans = placeQuotes(
    text,
    phrases.map((phrase) => ({ text: phrase.split('=')[0], label: phrase.split('=')[1] ?? '' })),
  );
  const marked = spans
    .filter(Boolean)
    .sort((a, b) => b.start - a.start)
    .reduce(
      (all, { start, end, label }) =>
        `${all.slice(0, start)}[${all.slice(start, end)}]${label}${all.slice(end)}`,
      text,
    );
  return [marked, spans.filter((span) => !span).length];
}

test.each([
  ['whole words first', 'Annual leave for Ann', ['Ann'], 'Annual leave for [Ann]', 0],
  ['a part of a word if there is no other', 'go #TeamObama', ['Obama'], 'go #Team[Obama]', 0],
  ['no part of a word in another case', 'the annual', ['Ann'], 'the annual', 1],
  ['repeats in order', 'Jordan saw Jordan', ['Jordan=P', 'Jordan=L'], '[Jordan]P saw [Jordan]L', 0],
  ['a repeat after its neighbour', 'May I ask Bo or May', ['Bo', 'May'], 'May I ask [Bo] or [May]', 0],
  ['a phrase within a longer one', 'New York and York', ['York', 'New York'], '[New York] and [York]', 0],
  ['its own letter case first', 'us and the US', ['US'], 'us and the [US]', 0],
  ['another letter case', 'in İSTANBUL, Straße', ['istanbul', 'STRASSE'], 'in [İSTANBUL], [Straße]', 0],
  [
    'other spacing',
    "at McDonald 's in New\n York",
    ['McDonald’s', ' New York '],
    "at [McDonald 's] in [New\n York]",
    0,
  ],
  ['astral characters', '😀 𠮷田 met Ann😀', ['𠮷田', 'Ann'], '😀 [𠮷田] met [Ann]😀', 0],
  ['no half of a character', '😀 Zoe\u0308', ['\ud83d', 'Zoe'], '😀 Zoe\u0308', 2],
  ['a composed accent', 'Zoe\u0308 left', ['Zoë'], '[Zoe\u0308] left', 0],
  ['a script with no spaces', '我在北京住', ['北京'], '我在[北京]住', 0],
  ['no pattern', 'C++ and (a.b)', ['C++', '(a.b)', '.*'], '[C++] and [(a.b)]', 1],
  ['nothing for an invented or empty phrase', 'Ann', ['Bo', '', ' '], 'Ann', 3],
  ['a phrase that is said again once', 'Ann left', ['Ann', 'Ann'], '[Ann] left', 0],
  ['no overlap', 'Bank of Peru', ['Peru=L', 'Bank of Peru=O', 'Bank of Peru=L'], '[Bank of Peru]O', 2],
])('places %s', (_, text, phrases, ...expected) => {
  expect(placed(text, phrases)).toEqual(expected);
});

const nameOf = (label) => (['A', 'B'].includes(label) ? label : undefined);

test('whatever a teacher says, its spans lie in the text, in order, and have known labels', () => {
  const piece = fc.constantFrom('a', 'A', 'ß', '😀', ' ', '\u0308', '北', '.');
  const texts = fc.array(piece).map((pieces) => pieces.join(''));
  const offset = fc.oneof(fc.integer({ min: -2, max: 12 }), fc.anything());
  const item = fc.record(
    { text: texts, start: offset, end: offset, label: fc.constantFrom('A', 'C') },
    { requiredKeys: [] },
  );
  const answers = fc.oneof(fc.anything(), fc.array(fc.oneof(item, fc.anything())));
  fc.assert(
    fc.property(texts, answers, (text, answer) => {
      let reached = 0;
      for (const { start, end, label } of FORMS.tagging.read(answer, text, nameOf)?.labels?.spans ?? []) {
        expect([label, start >= reached, end > start, end <= text.length]).toEqual(['A', true, true, true]);
        expect(text.slice(start, (reached = end)).isWellFormed()).toBe(true);
      }
    }),
    { numRuns: 1000 },
  );
});

const read = (task, reply) =>
  valuesIn(reply)
    .map((value) => FORMS[task].read(value, 'Ann {x}', nameOf))
    .find(Boolean)?.labels;
const ANN = '{"spans": [{"text": "Ann", "label": "A"}]}';

test.each([
  ANN,
  `\`\`\`json\n${ANN}\n\`\`\``,
  `<think>Perhaps {"spans": []}?</think>\n${ANN}`,
  `Perhaps {"spans": []}?</think>${ANN}`,
  `Sure { here is "it": ${ANN} I hope that helps [1] {}.`,
  `The text says {"spans": []}, but: ${ANN}`,
  '```\n[{"text": "Ann", "type": "A", "start": 2, "end": 5}]\n```',
  '{"entities": [{"text": "Ann", "label": "A", "run": "} ls"}], "text": "other", "id": 7}',
])('finds the answer in %j', (reply) => {
  expect(read('tagging', reply)).toEqual({ spans: [{ start: 0, end: 3, label: 'A' }] });
});

test.each(
  [
    '',
    'I cannot help [].',
    'null',
    `<think>${ANN}`,
    `${ANN.slice(0, -2)}, {"te`,
    '{"spans": "Ann"}',
    '{'.repeat(1e5),
    '"\\'.repeat(1e5),
  ].map((reply) => [reply.slice(0, 30), reply]),
)('finds no answer in %j', (_, reply) => expect(read('tagging', reply)).toBeUndefined());

test('a class may be a bare word, and a list of labels may be partly unknown', () => {
  expect(
    ['B.', '"B"', '{"label":"B"}', 'B or A', '{"label":"C"}'].map(
      (reply) => read('classification', reply)?.label,
    ),
  ).toEqual(['B', 'B', 'B', undefined, undefined]);
  expect(
    ['{"labels":["A","A"]}', '[]', '["A","C"]', '["C"]'].map((reply) => read('multi-label', reply)),
  ).toEqual([{ labels: ['A'] }, { labels: [] }, { labels: ['A'], complete: false }, undefined]);
});
