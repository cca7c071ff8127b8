// Which line ends and which marks end a tagger's sentences.
import fc from 'fast-check';
import { splitSentences } from '../../dist/text/sentences.js';

const sentencesOf = (text) => Array.from(splitSentences(text), ({ start, end }) => text.slice(start, end));

const PROSE = [
  'The ferry to Port Ellen was late again, so Moira Buchanan waited in the shed with the others.',
  'She had meant to reach the Royal Bank of Scotland before it closed.',
  'Nobody from Caledonian MacBrayne could say when the wind would drop.',
  'By noon the queue ran past the old chapel and down to the water.',
  'A man called Hamish Reid Fraser handed out tea from the back of a van that had seen better days.',
  'It was the third time in a month.',
];

/** As a text editor fills lines. */
function wrapped(text, width) {
  const lines = [];
  for (const word of text.split(' ')) {
    if (lines.length > 0 && lines.at(-1).length + 1 + word.length <= width)
      lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  return lines.join('\n');
}

describe('each line is a sentence in', () => {
  test.each([
    ['a list', ['Stops', 'Oban', 'Fort William', 'Mallaig']],
    ['a list with a full stop', ['Oban', 'Fort William', 'Mallaig.']],
    ['a list in lower case', ['oban', 'fort william', 'port ellen']],
    ['a Chinese list', ['成都', '昆明', '拉萨']],
    ['a signature', ['Best wishes', 'Moira Buchanan', 'Islay High School', 'Bowmore']],
    [
      'bullets',
      ['We still need to hear from the following people', '- ask Moira about the van', '- ring Hamish.'],
    ],
    [
      'headlines',
      [
        'Ferry stuck in port as gales hit Islay',
        'Moira Buchanan wins a seat in Argyll',
        'Oban to get a new lifeboat by the spring',
      ],
    ],
    ['sentences, some with no mark', PROSE.map((line, index) => (index % 2 ? line.slice(0, -1) : line))],
    [
      'sentences that end in abbreviations',
      ['She sold her shares in Harbour Foods Inc.', PROSE[1], 'He moved to the U.S.', PROSE[5]],
    ],
    [
      'chat',
      [
        'anyone seen moira',
        'she was at the pier an hour ago with hamish and the dog',
        'ok',
        'tell her the boat is off till friday',
        'will do',
      ],
    ],
  ])('%s', (_, lines) => {
    for (const lineEnd of ['\n', '\r\n', '\r', ' \n', '\u2028'])
      expect(sentencesOf(lines.join(lineEnd))).toEqual(lines);
  });

  test('a file of many lines', () => {
    const lines = Array.from({ length: 450 }, (_, index) => PROSE[index % 6].slice(0, -1));
    expect(sentencesOf(lines.join('\n'))).toEqual(lines);
  });
});

describe('wrapped text has the sentences that it has unwrapped', () => {
  const unwrapped = (text) => sentencesOf(text).map((each) => each.replaceAll('\n', ' '));

  test.each([
    ['as it is', (text) => text],
    ['in lower case', (text) => text.toLowerCase()],
    ['in capitals', (text) => text.toUpperCase()],
    ['with no marks', (text) => text.replace(/[.,]/g, '')],
    ['at great length', (text) => Array(40).fill(text).join(' ')],
  ])('%s, at any width', (_, change) =>
    fc.assert(
      fc.property(
        fc.shuffledSubarray(PROSE, { minLength: 6 }),
        fc.integer({ min: 36, max: 100 }),
        (chosen, width) => {
          const text = change(chosen.join(' '));
          expect(unwrapped(wrapped(text, width))).toEqual(sentencesOf(text));
        },
      ),
      { seed: 1, numRuns: 60 },
    ),
  );

  test.each([
    'We waited for Moira\nBuchanan at the pier.',
    'They all went to see Dr.\nReid in the morning.',
    'They sailed to Tober-\nmory',
    '他们昨天下午坐火车从成都出发去了昆\n明，然后又坐飞机去了别的地方看望朋\n友。',
  ])('%j', (text) => expect(sentencesOf(text)).toEqual([text]));

  test('between a heading and a signature', () => {
    const [heading, signature] = [
      ['Islay ferry', 'Monday'],
      ['Moira Buchanan', 'Islay High School', 'Bowmore'],
    ];
    const text = [...heading, wrapped(PROSE.join(' '), 60), ...signature].join('\n');
    expect(unwrapped(text)).toEqual([...heading, ...PROSE, ...signature]);
  });
});

test.each([
  [['He hums Wham! Rap all day.', 'What a day!', 'It rained.']],
  [['They saw Oklahoma! in town.', 'Was it good?', 'Yes.']],
  [['Sie kam am 9. November zu Hr. Weiss, z. B. Dienstag.', 'Es war 1989.', 'Gut.']],
  [['We found Salmonella enterica subsp. arizonae there.', 'It spread.']],
  [['it rained.', 'we left!', 'nobody came']],
  [['بارش ہوئی۔', 'ዝናብ ዘነበ።', 'Rain']],
])('marks: %j', (expected) => expect(sentencesOf(expected.join(' '))).toEqual(expected));

test('text with no end is not cut inside a name', () => {
  const text = 'and so Hamish Reid Fraser Of Port Ellen '.repeat(2000);
  const found = sentencesOf(text);
  expect(found.length).toBeGreaterThan(3);
  expect(found.slice(1).filter((each) => !each.startsWith('so '))).toEqual([]);
});
