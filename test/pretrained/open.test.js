import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readModel } from '../../dist/pretrained/index.js';
import { tinyModel } from '../support/models.js';
import { changedModel, editedHeader, failure, scratch } from './support.js';

const withConfig = (name, config) => readModel(changedModel(name, { 'config.json': config }));
const withHeader = (name, edit, changes, file = 'model.safetensors') =>
  readModel(changedModel(name, { [file]: editedHeader(name, file, edit), ...changes }));
const UNLABELLED = { architectures: undefined, id2label: undefined, label2id: undefined };

describe('the description of a model', () => {
  test('a RoBERTa tagger', async () => {
    expect(await readModel(tinyModel('roberta-tagger'))).toMatchObject({
      task: 'tagging',
      labels: ['O', 'B-PER', 'I-PER', 'B-Day-Of-Week', 'I-Day-Of-Week'],
      manifest: undefined,
      source: { name: 'roberta-tagger' },
      architecture: { reads: 'tokens', maxTokens: 64, firstPosition: 2, hidden: 32, layers: 3, labels: 5 },
    });
  });

  const RATES = {
    hidden_dropout_prob: 0.11,
    attention_probs_dropout_prob: 0.12,
    classifier_dropout: 0.13,
    cls_dropout: 0.14,
    pooler_dropout: 0.15,
    dropout: 0.21,
    attention_dropout: 0.22,
    seq_classif_dropout: 0.23,
    embedding_dropout: 0.31,
    mlp_dropout: 0.32,
  };
  // Of the embeddings, the first layer and the head, in the order in which they act.
  test.each([
    ['roberta-tagger', [[0.11], [0.12, 0.11, 0.11], [0.13]]],
    ['roberta-classifier', [[0.11], [0.12, 0.11, 0.11], [0.13, 0.13]]],
    ['bert-classifier', [[0.11], [0.12, 0.11, 0.11], [0.13]]],
    ['distilbert-tagger', [[0.21], [0.22, 0.21], [0.21]]],
    ['distilbert-classifier', [[0.21], [0.22, 0.21], [0.23]]],
    ['electra-classifier', [[0.11], [0.12, 0.11, 0.11], [0.13, 0.13]]],
    ['deberta-v3-tagger', [[0.11], [0.11, 0.12, 0.11, 0.11], [0.11]]],
    ['deberta-v3-classifier', [[0.11], [0.11, 0.12, 0.11, 0.11], [0.15, 0.14]]],
    ['modernbert-classifier', [[0.31], [0.22, 0.22, 0.32], [0.13]]],
  ])('%s has dropout where transformers does', async (name, rates) => {
    const { stages } = (await withConfig(name, RATES)).architecture;
    const ratesIn = (stage) => stages.at(stage).blocks.flatMap(({ rate }) => rate || []);
    expect([0, 1, -1].map(ratesIn)).toEqual(rates);
  });

  test.each([
    ['gelu_new', 'gelu-tanh'],
    ['relu', 'relu'],
  ])('the activation %s', async (stated, activation) => {
    const { stages } = (await withConfig('bert-tagger', { hidden_act: stated })).architecture;
    expect(stages[1].blocks).toContainEqual(expect.objectContaining({ activation }));
  });
});

describe('old configs', () => {
  test.each(['roberta', 'bert', 'distilbert', 'electra', 'deberta-v3'])(
    '%s: the weights tell the task and the labels',
    async (family) => {
      const tagger = await withConfig(`${family}-tagger`, { ...UNLABELLED, _num_labels: 5 });
      expect([tagger.task, tagger.labels.at(-1)]).toEqual(['tagging', 'LABEL_4']);
      const classifier = await withConfig(`${family}-classifier`, UNLABELLED);
      expect([classifier.task, classifier.labels]).toEqual(['classification', ['LABEL_0', 'LABEL_1']]);
    },
  );

  test('a BERT tagger with an unused pooler is told by its labels', async () => {
    const config = { architectures: undefined, id2label: { 0: 'O', 1: 'I-PER' } };
    expect((await withConfig('bert-classifier', config)).task).toBe('tagging');
  });

  test('two placeholder labels give way to num_labels', async () => {
    const config = { id2label: { 0: 'LABEL_0', 1: 'LABEL_1' }, num_labels: 5 };
    expect((await withConfig('bert-tagger', config)).labels).toHaveLength(5);
  });

  test('architectures stands in for model_type', async () => {
    expect((await withConfig('xlm-roberta-tagger', { model_type: undefined })).architecture.maxTokens).toBe(
      64,
    );
  });
});

describe('a model that would compute something else', () => {
  test.each([
    [{ model_type: 'deberta' }, /"deberta" is not supported.*bert, .*electra, deberta-v2, modernbert/],
    [{ architectures: ['DebertaForTokenClassification'] }, /DebertaFor.*electra, deberta-v2, modernbert/],
    [{ model_type: undefined, architectures: undefined }, /no "model_type"/],
    [{ architectures: ['BertForQuestionAnswering'] }, /BertForQuestionAnswering/],
    [{ architectures: ['BertCrfForTokenClassification'] }, /BertCrf/],
    [{ position_embedding_type: 'relative_key' }, /relative positions/],
    [{ is_decoder: true }, /decoder/],
    [{ pruned_heads: { 0: [1] } }, /pruned/],
    [{ quantization_config: { bits: 4 } }, /quantised/],
    [{ problem_type: 'regression' }, /regression/],
    [{ hidden_act: 'silu' }, /"silu"/],
    [{ auto_map: { AutoModel: 'custom.Model' } }, /code of its own/],
    [{ id2label: { 0: 'a', 1: 'a' } }, /same name/],
  ])('%j', async (config, message) => {
    await expect(withConfig('bert-classifier', config)).rejects.toMatchObject(
      failure('MODEL_UNSUPPORTED', message),
    );
  });

  test('a head with one output', async () => {
    const shrink = (header) => {
      const weight = header['classifier.weight'];
      weight.shape[0] = 1;
      weight.data_offsets[1] -= 4 * 32;
    };
    const opening = withHeader('bert-classifier', shrink, { 'config.json': { id2label: { 0: 'score' } } });
    await expect(opening).rejects.toMatchObject(failure('MODEL_UNSUPPORTED', /regression/));
  });

  test('integer weights', async () => {
    const opening = withHeader('bert-tagger', (header) => (header['classifier.weight'].dtype = 'I8'));
    await expect(opening).rejects.toMatchObject(
      failure('MODEL_UNSUPPORTED', /classifier.weight is quantised/),
    );
  });

  test.each([
    ['roberta', {}],
    ['roberta', UNLABELLED],
    ['electra', {}],
    ['modernbert', {}],
    ['deberta-v3', {}],
  ])('a bare %s, with the config changed by %j', async (name, config) => {
    await expect(withConfig(`${name}-encoder`, config)).rejects.toMatchObject(
      failure('MODEL_UNSUPPORTED', /not fine-tuned/),
    );
  });
});

describe('a damaged model', () => {
  test.each([
    'bert.encoder.layer.2.output.LayerNorm.beta',
    'bert.embeddings.LayerNorm.gamma',
    'classifier.bias',
  ])('the missing weight %s is named', async (name) => {
    const modern = name.replace('beta', 'bias').replace('gamma', 'weight');
    const opening = withHeader('bert-tagger-gamma-beta', (header) => delete header[name]);
    await expect(opening).rejects.toMatchObject(failure('MODEL_CORRUPT', `${modern} is missing`));
  });

  test.each([
    [{ intermediate_size: 64 }, /shape \[56, 32\], but the config implies \[64, 32\]/],
    [{ num_hidden_layers: 4 }, /layer\.3\..* is missing/],
    [{ num_hidden_layers: 2 ** 30 }, /more than 1000 layers/],
    [{ num_attention_heads: 5 }, /among 5 heads/],
    [{ hidden_size: 'large' }, /"hidden_size" is wrong/],
    [{ id2label: { 0: 'O', 1: 'X' } }, /5 outputs, but this lists 2/],
    [{ id2label: { 0: 'O', 2: 'X' } }, /no label 1/],
    ['{"model_type": "be', /config.json: This is not valid JSON/],
    ['[]', /config.json: The content is wrong/],
  ])('the config %j', async (config, message) => {
    await expect(withConfig('bert-tagger', config)).rejects.toMatchObject(failure('MODEL_CORRUPT', message));
  });

  test.each([
    ['bert-tagger', 'model.safetensors'],
    ['roberta-tagger-bin', 'pytorch_model.bin'],
    ['roberta-tagger-legacy-bin', 'pytorch_model.bin'],
    ['roberta-tagger-sharded-bin', 'pytorch_model-00002-of-00002.bin'],
    ['roberta-tagger-lora', 'adapter_model.safetensors'],
  ])('%s with %s cut off by a byte', async (name, file) => {
    const folder = changedModel(name, { [file]: readFileSync(join(tinyModel(name), file)).subarray(0, -1) });
    const expected = { ...failure('MODEL_CORRUPT', /cut off.*download or copy/), file: join(folder, file) };
    await expect(readModel(folder)).rejects.toMatchObject(expected);
  });

  test.each([
    ['bert-tagger', { 'config.json': null }, 'MODEL_NOT_FOUND', /no config.json/],
    ['bert-tagger', { 'model.safetensors': null }, 'MODEL_NOT_FOUND', /no weights/],
    ['bert-tagger', { 'tokenizer.json': null }, 'MODEL_NOT_FOUND', /no tokenizer/],
    ['roberta-classifier-vocab-only', { 'merges.txt': null }, 'MODEL_NOT_FOUND', /no tokenizer/],
    [
      'bert-tagger',
      { 'model.safetensors': 'version https://git-lfs.github.com/spec/v1\n' },
      'MODEL_CORRUPT',
      /git lfs pull/,
    ],
    [
      'roberta-tagger-sharded-bin',
      { 'pytorch_model-00001-of-00002.bin': null },
      'MODEL_CORRUPT',
      /shard .* is missing/,
    ],
    [
      'roberta-tagger-sharded',
      { 'model.safetensors.index.json': { weight_map: { a: '../b' } } },
      'MODEL_CORRUPT',
      /in the model's folder/,
    ],
  ])('%s with %j', async (name, changes, code, message) => {
    await expect(readModel(changedModel(name, changes))).rejects.toMatchObject(failure(code, message));
  });
});

describe('adapters', () => {
  const withAdapterConfig = (config) =>
    readModel(changedModel('roberta-tagger-lora', { 'adapter_config.json': config }));
  const withAdapterHeader = (edit) =>
    withHeader('roberta-tagger-lora', edit, {}, 'adapter_model.safetensors');
  const QUERY = 'base_model.model.roberta.encoder.layer.0.attention.self.query';

  test("labels come from the adapter's config, else its base's, else the size of its head", async () => {
    const labels = async (name) => (await readModel(tinyModel(name))).labels;
    expect(await labels('roberta-tagger-lora')).toContain('B-PER');
    expect(await labels('bert-classifier-lora-patterns')).toEqual(['-1', '1']);
    expect(await labels('roberta-tagger-lora-bin')).toContain('LABEL_4');
  });

  test("the adapter's own tokenizer and weights come before its base's", async () => {
    const own = ['tokenizer.json', 'model.safetensors'].map((file) => [
      file,
      readFileSync(join(tinyModel('roberta-tagger'), file)),
    ]);
    const folder = changedModel('roberta-tagger-lora', Object.fromEntries(own));
    const { tokenizer, weights } = await readModel(folder);
    expect([tokenizer.folder, weights[0].tensor.file]).toEqual([folder, join(folder, 'model.safetensors')]);
  });

  test('one that has lost a part of its head says how to keep it', async () => {
    await expect(readModel(tinyModel('deberta-v3-classifier-lora-no-pooler'))).rejects.toMatchObject(
      failure('MODEL_UNSUPPORTED', /pooler.dense.weight.*modules_to_save/),
    );
  });

  test('DoRA is refused', async () => {
    await expect(readModel(tinyModel('roberta-tagger-dora'))).rejects.toMatchObject(
      failure('MODEL_UNSUPPORTED', /use_dora.*merge_and_unload/),
    );
  });

  test.each([
    [{ peft_type: 'IA3' }, 'MODEL_UNSUPPORTED', /IA3/],
    [{ init_lora_weights: 'pissa' }, 'MODEL_UNSUPPORTED', /pissa/],
    [{ layer_replication: [[0, 2]] }, 'MODEL_UNSUPPORTED', /layer_replication/],
    [{ alpha_pattern: { '(': 2 } }, 'MODEL_UNSUPPORTED', /pattern/],
    [{ base_model_name_or_path: null }, 'MODEL_UNSUPPORTED', /names no base/],
    [
      { base_model_name_or_path: '/no/such/base' },
      'MODEL_NOT_FOUND',
      /adapter_config.json.*\/no\/such\/base/,
    ],
    [{ r: 8 }, 'MODEL_CORRUPT', /lora_B.weight has shape/],
  ])('the adapter config %j', async (config, code, message) => {
    await expect(withAdapterConfig(config)).rejects.toMatchObject(failure(code, message));
  });

  test('a tensor that goes unused is an error', async () => {
    const opening = withAdapterHeader(
      (header) => (header[`${QUERY}.gate`] = header[`${QUERY}.lora_A.weight`]),
    );
    await expect(opening).rejects.toMatchObject(failure('MODEL_UNSUPPORTED', /no place for .*query.gate/));
  });

  test('half a pair is an error', async () => {
    const opening = withAdapterHeader((header) => delete header[`${QUERY}.lora_A.weight`]);
    await expect(opening).rejects.toMatchObject(failure('MODEL_CORRUPT', /lora_A.weight is missing/));
  });
});

describe('a wrong call', () => {
  test('a file in place of a folder', async () => {
    const opening = readModel(join(tinyModel('bert-tagger'), 'model.safetensors'));
    await expect(opening).rejects.toMatchObject(failure('MODEL_NOT_FOUND', /Give the folder/));
  });

  test('an empty folder', async () => {
    await expect(readModel(scratch())).rejects.toMatchObject(failure('MODEL_NOT_FOUND', /no config.json/));
  });

  test('a revision of a folder', async () => {
    const opening = readModel(tinyModel('bert-tagger'), { revision: 'v2' });
    await expect(opening).rejects.toMatchObject(failure('OPTION_INVALID', /revision/));
  });

  test('a signal that has already fired', async () => {
    const opening = readModel(tinyModel('bert-tagger'), { signal: AbortSignal.abort() });
    await expect(opening).rejects.toMatchObject({ code: 'ABORTED' });
  });
});
