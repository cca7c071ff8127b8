// Digests of how some awkward texts are cut under `cuts` 1.
import { createHash } from 'node:crypto';
import { recase } from '../../dist/methods/auto/recase.js';
import { readBlocks } from '../../dist/pipeline/blocks.js';
import { TokenizerThread } from '../../dist/pipeline/tokenizer-thread.js';
import { readModel } from '../../dist/pretrained/index.js';
import { cueFor } from '../../dist/tasks/classification/cues.js';
import { Hints } from '../../dist/tasks/hints.js';
import { Phrases } from '../../dist/text/phrases.js';
import { sampleDocuments } from '../../dist/workspace/sample.js';
import { Random } from '../../dist/random.js';
import { tinyModel } from '../support/models.js';

const WORDS = [
  'rain',
  'Ann',
  'no',
  'Dr',
  'pv',
  '3',
  'ß',
  'SS',
  'İ',
  'ﬃ',
  'e\u0301',
  '雨',
  'ー',
  'ฝน',
  '🌧',
  '’',
];
const GAPS = [
  ' ',
  ' ',
  ' ',
  '',
  '. ',
  '! ',
  '。',
  '۔ ',
  '\n',
  '\r\n',
  '\n\n',
  '-\n',
  '\u00AD',
  '\u200B',
  ' \n ',
];

const digestOf = (value) =>
  createHash('sha256')
    .update(JSON.stringify(value, (_, each) => (ArrayBuffer.isView(each) ? [...each] : each)))
    .digest('hex')
    .slice(0, 16);

export async function firstDigests() {
  const random = new Random(1);
  const pick = (values) => values[random.below(values.length)];
  const textOf = (words) => Array.from({ length: words }, () => pick(WORDS) + pick(GAPS)).join('');
  const texts = [
    ...Array.from({ length: 200 }, (_, index) => textOf(index % 40)),
    'rain on Ann\n'.repeat(2500),
  ];
  const documents = texts.map((text, id) => ({ id, text, origin: {} }));

  const list = Array.from({ length: 60 }, (_, index) => ({
    phrase: textOf(1 + (index % 2)),
    label: `${index}`,
  }));
  const phrases = new Phrases(1);
  for (const { phrase, label } of list) phrases.add(phrase, label);
  const hints = new Hints(list, Object.keys(list), 1);
  const middleOf = ({ length }) => ({ start: length >> 1, end: (length >> 1) + 1 });
  const digests = {
    phrases: digestOf(texts.map((text) => [...phrases.find(text)])),
    cues: digestOf(texts.slice(0, -1).map((text) => cueFor(hints, { text, focus: middleOf(text) }))),
  };

  for (const family of ['roberta', 'xlm-roberta', 'bert']) {
    const tokenizer = new TokenizerThread((await readModel(tinyModel(`${family}-tagger`))).tokenizer);
    const found = [];
    for (const units of ['words', 'pieces', undefined]) {
      const reader = { cuts: 1, tokenizer, units, maxTokens: 512, markers: ['<e>', '</e>'] };
      const sample = await sampleDocuments(documents, reader, {
        tokens: 999,
        seed: 1,
        mostSentenceTokens: null,
      });
      for await (const { parts, tokenized } of readBlocks([...documents, ...sample.documents], reader))
        found.push(
          parts.map(({ segments }) => segments.map(({ text, offset }) => [text, offset])),
          tokenized,
        );
    }
    digests[family] = digestOf([found, await recase(texts, { cuts: 1, tokenizer, maxTokens: 512 })]);
    await tokenizer.release();
  }
  return digests;
}
