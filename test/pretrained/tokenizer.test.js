import { Tokenizer } from 'tokenizers';
import { buildTokenizer, readModel } from '../../dist/pretrained/index.js';
import { tinyModel } from '../support/models.js';
import { reference } from '../support/python.js';
import { change, changedModel, failure, readJson } from './support.js';

const TEXTS = [
  'Ann met the rain on Monday, not since June.',
  'no <e> rain </e> in<e>June</e>, <E> and  <e>',
  '  two  spaces\tand\r\na break ',
  'Café naïve 🌧 雨天 ﬁne',
  'Covid-19 and covid [X] a[X]b',
  '',
];
const flags = { lstrip: false, rstrip: false, single_word: false, normalized: false, special: true };

/** `<mask>` is not a piece of the vocabulary, and a marker comes after it. */
function maskOutsideVocabulary() {
  const { '<mask>': mask, ...vocab } = readJson(tinyModel('roberta-classifier-vocab-only'), 'vocab.json');
  const added = JSON.stringify({ '<mask>': mask, '<e>': mask + 1, '</e>': mask + 2 });
  return changedModel('roberta-classifier-vocab-only', {
    'vocab.json': JSON.stringify(vocab),
    'added_tokens.json': added,
  });
}

function withDecoder(name, first, second) {
  const id = readJson(tinyModel(name), 'added_tokens.json')['<e>'];
  const decoder = { [id]: { ...flags, ...first }, [id + 1]: { ...flags, ...second } };
  return changedModel(name, { 'tokenizer_config.json': { added_tokens_decoder: decoder } });
}

const withSettings = (name, settings) => () => changedModel(name, { 'tokenizer_config.json': settings });
const truncation = { direction: 'Right', max_length: 4, strategy: 'LongestFirst', stride: 0 };
const PLAIN = [
  'roberta-tagger',
  'xlm-roberta-tagger',
  'camembert-tagger',
  'bert-tagger',
  'distilbert-tagger',
];
const VOCAB_ONLY = ['roberta-classifier-vocab-only', 'bert-classifier-vocab-only'];
const CASES = {
  ...Object.fromEntries([...PLAIN, ...VOCAB_ONLY].map((name) => [name, () => tinyModel(name)])),
  'a prefix space': withSettings('roberta-classifier-vocab-only', { add_prefix_space: true }),
  'no prefix space': withSettings('xlm-roberta-tagger', { add_prefix_space: false }),
  'lower case': withSettings('bert-classifier-vocab-only', { do_lower_case: true }),
  'stripped accents': withSettings('bert-tagger', { strip_accents: true, tokenize_chinese_chars: false }),
  'no settings': () => changedModel('distilbert-tagger', { 'tokenizer_config.json': null }),
  'saved truncation': () => changedModel('bert-tagger', { 'tokenizer.json': { truncation } }),
  'a generic class, WordPiece': withSettings('bert-tagger', { tokenizer_class: 'PreTrainedTokenizerFast' }),
  'a generic class, BPE': withSettings('roberta-tagger', { tokenizer_class: 'PreTrainedTokenizerFast' }),
  'markers that strip spaces': () =>
    withDecoder(
      'roberta-classifier-vocab-only',
      { content: '<e>', lstrip: true },
      { content: '</e>', rstrip: true },
    ),
  'added words': () =>
    withDecoder(
      'bert-classifier-vocab-only',
      { content: 'covid', special: false, normalized: true },
      { content: '[X]', single_word: true },
    ),
  'markers listed only as special': () =>
    changedModel('roberta-classifier-vocab-only', { 'added_tokens.json': null }),
  'a mask outside the vocabulary': maskOutsideVocabulary,
};

async function load(folder) {
  const { json, open, close } = buildTokenizer(structuredClone((await readModel(folder)).tokenizer));
  const tokenizer = Tokenizer.fromString(json);
  const pieces = async (text) => (await tokenizer.encode(text, null, { addSpecialTokens: false })).getIds();
  return { pieces, encode: async (text) => [open, ...(await pieces(text)), close] };
}

let folders, expected;
beforeAll(() => {
  folders = Object.values(CASES).map((make) => make());
  expected = reference('checkpoints.py', { tokenizers: folders, texts: TEXTS }).ids;
}, 300_000);

describe.each(Object.keys(CASES).map((name, index) => [name, index]))('%s', (_, index) => {
  test("gives transformers' ids", async () => {
    const { encode } = await load(folders[index]);
    expect(await Promise.all(TEXTS.map(encode))).toEqual(expected[index]);
  });

  test('reads structural tokens in text as ordinary text', async () => {
    const { pieces } = await load(folders[index]);
    for (const token of [
      '<s>',
      '</s>',
      '<pad>',
      '<unk>',
      '<mask>',
      '[CLS]',
      '[SEP]',
      '[PAD]',
      '[UNK]',
      '[MASK]',
    ]) {
      expect((await pieces(token)).length).toBeGreaterThanOrEqual(3);
    }
  });
});

test.each(VOCAB_ONLY)('%s keeps a marker whole', async (name) => {
  const { pieces } = await load(tinyModel(name));
  expect(await pieces('<e></e>')).toEqual(Object.values(readJson(tinyModel(name), 'added_tokens.json')));
});

test('an id beyond the vocabulary is an error', async () => {
  const folder = changedModel('bert-tagger', { 'added_tokens.json': '{"<e>": 9000}' });
  await expect(load(folder)).rejects.toMatchObject(
    failure('MODEL_CORRUPT', /gives the id (\d+), but the model has only \1/),
  );
});

test.each([
  ['bert-tagger', { 'tokenizer.json': '{"model": {"voc' }, 'MODEL_CORRUPT', /tokenizer.json: .*cut off/],
  ['bert-tagger', { 'tokenizer.json': '{"model": {"vocab": 3}}' }, 'MODEL_CORRUPT', /"model.vocab" is wrong/],
  [
    'bert-tagger',
    { 'tokenizer_config.json': { cls_token: '[START]' } },
    'MODEL_CORRUPT',
    /no \[START\] token/,
  ],
  ['bert-classifier-vocab-only', { 'vocab.txt': '' }, 'MODEL_CORRUPT', /vocab.txt: .*no \[UNK\]/],
  ['roberta-classifier-vocab-only', { 'merges.txt': 't h\nth' }, 'MODEL_CORRUPT', /merges.txt: A merge/],
  [
    'bert-classifier-vocab-only',
    { 'config.json': { tokenizer_class: 'BertJapaneseTokenizer' } },
    'MODEL_UNSUPPORTED',
    /BertJapanese/,
  ],
])('%s with %j fails clearly', async (name, changes, code, message) => {
  await expect(load(changedModel(name, changes))).rejects.toMatchObject(failure(code, message));
});

test('a generic tokenizer that wraps nothing is refused', async () => {
  const folder = change(CASES['a generic class, BPE'](), { 'tokenizer.json': { post_processor: null } });
  await expect(load(folder)).rejects.toMatchObject(failure('MODEL_UNSUPPORTED', /one token before/));
});
