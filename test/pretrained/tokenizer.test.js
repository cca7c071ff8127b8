import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Tokenizer } from 'tokenizers';
import { buildTokenizer, readModel } from '../../dist/pretrained/index.js';
import { withoutSpaces } from '../../dist/pretrained/tokenizer/files.js';
import { portableFiles } from '../../dist/pretrained/tokenizer/portable.js';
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
  ' ',
  'ＡＮＮ\u00A0met\u3000June…  ½ cafe\u0301 \u1112\u1161\u11AB x\u200By\u0007 \n\n',
  'a<br>b <ctl> <0x41> ▁rain |||EMAIL_ADDRESS|||,     (x)',
];
/** sentencepiece reads these as transformers does: no added token is in them, and no unknown character. */
const KNOWN = [
  'Ann met the rain on Monday, not since June.',
  '  two  spaces\tand\r\na break ',
  'ＡＮＮ\u00A0ﬁne café a[X]b <br>',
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
  'electra-tagger',
  'modernbert-tagger',
  'deberta-v3-tagger',
];
const SPM = 'deberta-v3-encoder';
const SPM_ONLY = [SPM, 'xlm-roberta-tagger-spm', 'camembert-tagger-spm'];
const VOCAB_ONLY = ['roberta-classifier-vocab-only', 'bert-classifier-vocab-only'];
const CASES = {
  ...Object.fromEntries(
    [...PLAIN, ...VOCAB_ONLY, ...SPM_ONLY, 'electra-encoder'].map((name) => [name, () => tinyModel(name)]),
  ),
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
  'DeBERTa in lower case, split at punctuation': withSettings(SPM, {
    do_lower_case: true,
    split_by_punct: true,
  }),
  'DeBERTa with no settings': () => changedModel(SPM, { 'tokenizer_config.json': null }),
  'DeBERTa with a mask and markers after its pieces': () => {
    const first = readJson(tinyModel(SPM), 'config.json').vocab_size - 10;
    const added = JSON.stringify({ '[MASK]': first, '<e>': first + 1, '</e>': first + 2 });
    return changedModel(SPM, { 'added_tokens.json': added });
  },
  'DeBERTa with a tokenizer.json beside its spm.model': () =>
    changedModel('deberta-v3-tagger', { 'spm.model': readFileSync(join(tinyModel(SPM), 'spm.model')) }),
  'ModernBERT with a prefix space, under the name of RoBERTa': () => {
    const { pre_tokenizer: stage } = readJson(tinyModel('modernbert-tagger'), 'tokenizer.json');
    return changedModel('modernbert-tagger', {
      'tokenizer.json': { pre_tokenizer: { ...stage, add_prefix_space: true } },
      'tokenizer_config.json': { tokenizer_class: 'RobertaTokenizerFast', add_prefix_space: true },
    });
  },
};

const filesOf = async (folder) =>
  (await readModel(folder, { newHead: { task: 'tagging', labels: ['O', 'X'] } })).tokenizer;

async function load(folder) {
  const { json, open, close } = buildTokenizer(structuredClone(await filesOf(folder)));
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

test("spm.model gives the sentencepiece library's ids", async () => {
  const { pieces } = await load(tinyModel(SPM));
  const request = { sentencepiece: [join(tinyModel(SPM), 'spm.model')], texts: KNOWN };
  expect([await Promise.all(KNOWN.map(pieces))]).toEqual(reference('checkpoints.py', request).pieces);
});

test('without spaces, ModernBERT reads running text as transformers reads a list of words', async () => {
  const folder = tinyModel('modernbert-tagger');
  const files = withoutSpaces(await filesOf(folder));
  const { encode } = await load(
    changedModel('modernbert-tagger', { 'tokenizer.json': files.contents['tokenizer.json'] }),
  );
  const words = [['Ann', 'met', '(', 'June', ')', 'on', 'Monday', ',', 'café', '🌧']];
  const [ids] = reference('checkpoints.py', { tokenizers: [folder], texts: words, split: true }).ids;
  expect([await encode('Ann met  (June)\ton   Monday, cafe\u0301 🌧')]).toEqual(ids);
  expect(withoutSpaces(files)).toBeUndefined();
  expect(withoutSpaces(await filesOf(tinyModel('roberta-tagger')))).toBeUndefined();
});

// transformers.js reads this file alone, and takes nothing from a class.
test.each([...SPM_ONLY, ...VOCAB_ONLY])(
  "the tokenizer.json that is exported for %s gives transformers' ids",
  async (name) => {
    const tokenizer = Tokenizer.fromString(
      portableFiles(await filesOf(tinyModel(name)), 64)['tokenizer.json'],
    );
    const ids = (await tokenizer.encodeBatch(TEXTS, { addSpecialTokens: true })).map((encoding) =>
      encoding.getIds(),
    );
    expect(ids).toEqual(expected[Object.keys(CASES).indexOf(name)]);
  },
);

test('an spm.model that is cut off, or of another algorithm, is refused', async () => {
  const bytes = readFileSync(join(tinyModel(SPM), 'spm.model'));
  const opening = (content) => load(changedModel(SPM, { 'spm.model': content }));
  for (const length of [...Array(40).keys(), bytes.length >> 1, bytes.length - 1])
    await expect(opening(bytes.subarray(0, length))).rejects.toMatchObject(
      failure('MODEL_CORRUPT', /spm.model: .*cut off/),
    );
  // A later trainer_spec, which says BPE.
  await expect(opening(Buffer.concat([bytes, Buffer.of(0x12, 2, 0x18, 2)]))).rejects.toMatchObject(
    failure('MODEL_UNSUPPORTED', /Unigram/),
  );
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
