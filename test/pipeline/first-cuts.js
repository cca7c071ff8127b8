// Digests of how a build cuts some awkward texts under `cuts` 1. To print them: node test/pipeline/first-cuts.js DIST
import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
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

export async function digestsOf(dist) {
  const from = (name) => import(pathToFileURL(resolve(dist, `${name}.js`)).href);
  const { readModel } = await from('pretrained/index');
  const { recase } = await from('methods/auto/recase');
  const { readBlocks } = await from('pipeline/blocks');
  const { Hints } = await from('tasks/hints');
  const { TokenizerThread } = await from('pipeline/tokenizer-thread');
  const { Phrases } = await from('text/phrases');
  const { sampleDocuments } = await from('workspace/sample');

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
    cues: digestOf(texts.slice(0, -1).map((text) => hints.cueFor({ text, focus: middleOf(text) }))),
  };

  for (const family of ['roberta', 'xlm-roberta', 'bert']) {
    const tokenizer = new TokenizerThread((await readModel(tinyModel(`${family}-tagger`))).tokenizer);
    const found = [];
    for (const units of ['words', 'pieces', undefined]) {
      const task = units ? 'tagging' : 'classification';
      const reader = { cuts: 1, task, tokenizer, units, maxTokens: 512, markers: ['<e>', '</e>'] };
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

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(await digestsOf(process.argv[2]));
