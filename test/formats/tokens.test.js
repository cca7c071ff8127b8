// Files with a token on each row, or a list of tokens in each, as corpora and tools lay them out.
import { score } from '../../dist/api/score.js';
import { entitiesOf, failure, fileOf, jsonl, read, warningsOf } from './support.js';

const SENTENCES = [
  'Ida/B-PER Berg/I-PER joined/O Oslo/B-ORG Rail/I-ORG',
  'Rain/O hit/O Cape/B-LOC Town/I-LOC and/O Ida/B-PER',
].map((sentence) => sentence.split(' ').map((token) => token.split('/')));
const EXPECTED = [
  [
    'Ida Berg joined Oslo Rail',
    [
      ['PER', 'Ida Berg'],
      ['ORG', 'Oslo Rail'],
    ],
  ],
  [
    'Rain hit Cape Town and Ida',
    [
      ['LOC', 'Cape Town'],
      ['PER', 'Ida'],
    ],
  ],
];

/** `row` is given a word, its tag, its number and its sentence's. */
const laidOut = (row, between = '\n') =>
  SENTENCES.map((tokens, at) =>
    tokens.map(([word, tag], index) => `${row(word, tag, index + 1, at + 1)}\n`).join(''),
  ).join(between);
const eachSentence = (row) =>
  SENTENCES.map((tokens) =>
    row(
      tokens.map(([word]) => word),
      tokens.map(([, tag]) => tag),
    ),
  );
const contentOf = async (name, text, options) =>
  (await read(fileOf(name, text), options)).map((document) => [document.text, entitiesOf(document)]);

const inner = (word) => (word === 'Oslo' ? 'B-LOC' : 'O');
const bare = (tag) => tag.replace(/^.-/, '');
const conllu = (misc) =>
  laidOut((word, tag, number) => `${number}\t${word}\t_\tX\t_\t_\t0\tdep\t_\t${misc(tag)}`);
const printed = (items, between = ', ') => `"[${items.map((item) => `'${item}'`).join(between)}]"`;
const NAMES = ['O', 'B-PER', 'I-PER', 'B-ORG', 'I-ORG', 'B-LOC', 'I-LOC'];

test.each([
  [
    'tags before other columns',
    'a.iob2',
    laidOut((word, tag, number) => `${number}\t${word}\t${tag}\t-\t${tag === 'O' ? '-' : 'eva'}`),
  ],
  ['the same under no telling name', 'a.txt', laidOut((word, tag) => `${word} ${tag} NN`)],
  ['a header', 'a.tsv', `word\tner\tpos\n${laidOut((word, tag) => `${word}\t${tag}\tNN`)}`],
  ['the tag first', 'a.bio', laidOut((word, tag) => `${tag}\t${word}`)],
  ['chunks before the entities', 'a.conll', laidOut((word, tag) => `${word} NN B-NP ${tag}`)],
  ['chunks after the entities', 'a.conll', laidOut((word, tag) => `${word} ${tag} B-NP`)],
  ['columns of O', 'a.conll', laidOut((word, tag) => `${word} O O ${tag}`)],
  [
    'an inner level',
    'a.tsv',
    `#\tsite.example\t[2021-05-05]\n${laidOut((word, tag, number) => `${number}\t${word}\t${tag}\t${inner(word)}`, '\n#\tx\t[y]\n')}`,
  ],
  ['an empty inner level', 'a.tsv', laidOut((word, tag, number) => `${number}\t${word}\t${tag}\tO`)],
  [
    'named gold after its predictions',
    'a.conll',
    `token pred gold\n${laidOut((word, tag) => `${word} B-X ${tag}`)}`,
  ],
  ['a comment in prose', 'a.conll', `# Checked again in May\n${laidOut((word, tag) => `${word} ${tag}`)}`],
  ['IO tags', 'a.conll', laidOut((word, tag) => `${word} ${bare(tag)}`)],
  ['IO tags', 'a.tsv', laidOut((word, tag) => `${word}\t${bare(tag)}`)],
  ['IO tags', 'a.jsonl', jsonl(eachSentence((tokens, tags) => ({ tokens, tags: tags.map(bare) })))],
  ['suffixes', 'a.txt', laidOut((word, tag) => `${word}\t${tag.split('-').reverse().join('-')}`)],
  ['suffixes', 'a.conll', laidOut((word, tag) => `${word}\t${tag.split('-').reverse().join('_')}`)],
  ['a zero for O', 'a.conll', laidOut((word, tag) => `${word} ${tag.replace(/^O/, '0')}`)],
  ['a dash for O', 'a.conll', laidOut((word, tag) => `${word} ${tag.replace(/^O/, '-')}`)],
  [
    'bars',
    'a.iob',
    eachSentence((words, tags) => words.map((word, at) => `${word}|X|${tags[at]}`).join(' ')).join('\n'),
  ],
  [
    'bars',
    'a.txt',
    eachSentence((words, tags) => words.map((word, at) => `${word}|${tags[at]}`).join(' ')).join('\n'),
  ],
  ['bars between columns', 'a.conll', laidOut((word, tag) => `${word}|${tag}`)],
  [
    'slashes',
    'a.conll',
    eachSentence((words, tags) => words.map((word, at) => `${word}/${bare(tags[at])}`).join(' ')).join('\n'),
  ],
  ["Stanza's attribute", 'a.conllu', conllu((tag) => `start_char=0|ner=${tag}|SpaceAfter=No`)],
  ["NorNE's attribute", 'a.conllu', `# a note\n${conllu((tag) => (tag === 'O' ? '_' : `name=${tag}`))}`],
  [
    'numbered sentences',
    'a.csv',
    `sentence_id,words,labels\n${laidOut((word, tag, _, at) => `${at},${word},${tag}`, '')}`,
  ],
  [
    'numbered sentences',
    'a.tsv',
    `sentence_id\twords\tlabels\n${laidOut((word, tag, _, at) => `${at}\t${word}\t${tag}`, '')}`,
  ],
  ['numbered sentences and no header', 'a.conll', laidOut((word, tag, _, at) => `${at} ${word} ${tag}`, '')],
  [
    "pandas' index",
    'a.csv',
    `,sentence_id,words,labels\n${laidOut((word, tag, number, at) => `${number},${at},${word},${tag}`, '')}`,
  ],
  [
    'a name at the start of each sentence',
    'a.csv',
    `Sentence #,Word,POS,Tag\n${laidOut((word, tag, number, at) => `${number === 1 ? `Sentence: ${at}` : ''},${word},NN,${tag}`, '')}`,
  ],
  [
    'empty rows between sentences',
    'a.csv',
    `Tokens\ntext;label\n${laidOut((word, tag) => `${word};${tag}`, ';\n')}`,
  ],
  ['words and ner', 'a.json', jsonl(eachSentence((words, ner) => ({ words, ner })))],
  ['tags under any key', 'a.jsonl', jsonl(eachSentence((tokens, bio) => ({ tokens, bio })))],
  [
    'a text and a list',
    'a.csv',
    ['text,labels', ...eachSentence((words, tags) => `${words.join(' ')},${printed(tags)}`)].join('\n'),
  ],
  [
    'a text and its tags in a row',
    'a.csv',
    ['text,labels', ...eachSentence((words, tags) => `${words.join(' ')},${tags.join(' ')}`)].join('\n'),
  ],
  [
    "NumPy's lists",
    'a.csv',
    [
      'id,tokens,ner_tags',
      ...eachSentence((words, tags) => `1,${printed(words, '\n ')},${printed(tags, ' ')}`),
    ].join('\n'),
  ],
])('%s give the sentences and entities (%s)', async (_, name, text) => {
  expect(await contentOf(name, text)).toEqual(EXPECTED);
  const unlabelled = await read(fileOf(name, text), { ignoreLabels: true });
  expect(unlabelled.map((document) => [document.text, document.spans])).toEqual(
    EXPECTED.map(([words]) => [words, undefined]),
  );
});

test('options name the columns, by their names or numbers, and the tags', async () => {
  const rows = laidOut((word, tag, _, at) => `${at},${word},${NAMES.indexOf(tag)}`, '');
  const options = { textColumn: 'words', labelColumn: 'y', labelNames: NAMES };
  expect(await contentOf('a.csv', `sentence_id,words,y\n${rows}`, options)).toEqual(EXPECTED);
  const three = laidOut((word, tag) => `${word} B-PER ${tag}`);
  expect(await contentOf('a.conll', three, { labelColumn: '3' })).toEqual(EXPECTED);
  expect(
    await contentOf(
      'a.conll',
      laidOut((word, tag) => `${word} ${tag} NN`),
      { labelColumn: 'ner' },
    ),
  ).toEqual(EXPECTED);
});

test("conlleval's two columns are the gold and the predictions", async () => {
  const file = (wrong) =>
    fileOf(
      'a.conll',
      laidOut((word, tag) => `${word} ${tag} ${wrong.test(tag) ? 'O' : tag}`),
    );
  const partly = file(/ORG/);
  expect(await score({ predictions: partly, gold: partly })).toMatchObject({ precision: 1, recall: 0.75 });
  expect(await warningsOf(partly)).toEqual([expect.stringMatching(/Columns 2 and 3 .* Column 2/)]);
  const never = file(/./);
  expect(await score({ predictions: never, gold: never })).toMatchObject({ recall: 0 });
});

test('a type may hold spaces, however common it is', async () => {
  const text = '-DOCSTART- -X- O\nA -X- _ O\nnight -X- _ B-Line Of Work\nnurse -X- _ I-Line Of Work\n';
  expect(await contentOf('a.conll', text)).toEqual([['A night nurse', [['Line Of Work', 'night nurse']]]]);
});

test('against IO tags, adjacent predictions of one type are one', async () => {
  const predictions = fileOf('p.conll', 'Ida B-PER\nBerg B-PER\nleft O\n');
  expect(await score({ predictions, gold: fileOf('g.conll', 'Ida PER\nBerg PER\nleft O\n') })).toMatchObject({
    f1: 1,
  });
});

test.each([['-'], [''], [null], [-100]])(
  'a token tagged %j is unknown, and the others are known',
  async (unknown) => {
    const gold = fileOf(
      'a.jsonl',
      jsonl([{ tokens: ['Ida', 'met', 'Bo'], ner_tags: ['U-PER', 'O', unknown] }]),
    );
    const spans = (...starts) =>
      starts.map((start) => ({ start, end: Math.min(start + 3, 10), label: 'PER' }));
    expect(await score({ predictions: [{ spans: spans(0, 8) }], gold })).toMatchObject({ f1: 1 });
    expect(await score({ predictions: [{ spans: spans(0, 4) }], gold })).toMatchObject({ precision: 0.5 });
  },
);

test("CoNLL-U's token of several words stands for them if it has the tag, and with no tags there is no gold", async () => {
  const line = (id, word, misc) => `${id}\t${word}\t_\t_\t_\t_\t_\t_\t_\t${misc}\n`;
  const text = (misc) =>
    line('1-2', 'zum', misc('O')) +
    line(1, 'zu', '_') +
    line(2, 'dem', '_') +
    line('2.1', 'x', '_') +
    line(3, 'Rhein', misc('S-LOC'));
  expect(
    await contentOf(
      'a.conllu',
      text((tag) => `ner=${tag}`),
    ),
  ).toEqual([['zum Rhein', [['LOC', 'Rhein']]]]);
  const [document] = await read(
    fileOf(
      'a.conllu',
      text(() => 'SpaceAfter=No'),
    ),
  );
  expect([document.text, document.spans]).toEqual(['zu dem Rhein', undefined]);
});

test('a text of one word, or with no spaces, has its list of tags too', async () => {
  const rows = [
    { text: 'Ida', labels: ['B-PER'] },
    { text: '去北京', labels: ['O', 'B-LOC', 'I-LOC'] },
  ];
  expect(await contentOf('a.jsonl', jsonl(rows))).toEqual([
    ['Ida', [['PER', 'Ida']]],
    ['去北京', [['LOC', '北京']]],
  ]);
});

test('a table of texts with a class O is not one of tokens', async () => {
  const documents = await read(
    fileOf('a.tsv', 'text\tlabel\nGives to all\tO\nAlso gives to all\tO\nTakes from some\tB\n'),
  );
  expect(documents.map(({ label }) => label)).toEqual(['O', 'O', 'B']);
});

test.each([
  [
    'two rival columns',
    'a.conll',
    'a B-X O\nsecret O B-X\n',
    failure('FORMAT_UNCLEAR', /Columns 2 and 3.*--label-column/),
  ],
  ['a word for a tag', 'a.conll', 'a B-X\nb O\nthe secret\n', failure('INPUT_INVALID', /:3: .*no prefix/)],
  [
    'words and no tags',
    'a.conll',
    'secrets secret\nwere be\nkept keep\n',
    failure('FORMAT_UNCLEAR', /looks like words/),
  ],
  ['numbered tags', 'a.conll', 'secret 1\nkept 0\n', failure('INPUT_INVALID', /--label-names/)],
  [
    'too few tags',
    'a.csv',
    "text,labels\na secret kept,\"['O', 'B-X']\"\n",
    failure('INPUT_INVALID', /3 tokens and 2 tags/),
  ],
  [
    'tags as classes',
    'a.jsonl',
    jsonl([
      { text: 'secret', label: 'B-X' },
      { text: 'a', label: 'O' },
    ]),
    failure('INPUT_INVALID', /tags of tokens/),
  ],
])('a file with %s is an error that quotes none of it', async (_, name, text, expected) => {
  const error = await read(fileOf(name, text)).catch((thrown) => thrown);
  expect(error).toMatchObject(expected);
  expect(error.message).not.toContain('secret');
});

describe('WebAnno TSV', () => {
  const NER = '#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n';
  const POS = '#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n';
  const file = (layers, lines) =>
    `#FORMAT=WebAnno TSV 3.3\n${layers}\n\n#Text=…\n${lines.map((line) => `${line.replaceAll(' ', '\t')}\t\n`).join('')}`;

  test('gives stacked entities, parts of tokens and escaped characters', async () => {
    const lines = [
      '3-1 20-22 😀 X _ _',
      '3-2 23-27 Oslo N *[1]|*[2] ORG[1]|LOC[2]',
      '3-3 28-31 a\\_b N *[1] ORG[1]',
      '3-4 32-40 pro-Kiev N _ _',
      '3-4.1 36-40 Kiev _ * LOC\\_part',
    ];
    expect(await contentOf('a.tsv', file(POS + NER, lines))).toEqual([
      [
        '😀 Oslo a_b pro-Kiev',
        [
          ['ORG', 'Oslo a_b'],
          ['LOC', 'Oslo'],
          ['LOC_part', 'Kiev'],
        ],
      ],
    ]);
  });

  test("of the user's own layers, one must be named", async () => {
    const text = file('#T_SP=webanno.custom.Drug|\n#T_SP=webanno.custom.Dose|kind\n', [
      '1-1 0-4 zinc * _',
      '1-2 5-8 5mg _ daily',
    ]);
    await expect(contentOf('a.tsv', text)).rejects.toMatchObject(failure('FORMAT_UNCLEAR', /Drug.*Dose/));
    expect((await contentOf('a.tsv', text, { labelColumn: 'Drug' }))[0][1]).toEqual([['Drug', 'zinc']]);
    expect((await contentOf('a.tsv', text, { labelColumn: 'kind' }))[0][1]).toEqual([['daily', '5mg']]);
  });
});
