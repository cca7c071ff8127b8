import { Batcher } from '../../dist/pipeline/batcher.js';
import { failure, load } from '../api/support.js';
import { tinyModel } from '../support/models.js';
import { tagged } from '../support/toy.js';
import { expectSame, exported } from './support.js';

describe('the batcher', () => {
  const sequence = (token, length = 1) => ({
    tokens: new Int32Array(length).fill(token),
    tokenCounts: Int32Array.of(length),
    unitRows: Int32Array.of(0),
    unitCounts: Int32Array.of(1),
    continues: Uint8Array.of(0),
  });

  /** Over a classifier whose one logit is its input's token, and which fails on a negative one. */
  function watched() {
    const batches = [];
    const batcher = new Batcher(() => async ({ tokens }) => {
      const distinct = [...new Set(tokens)];
      batches.push(distinct);
      if (distinct.some((token) => token < 0)) throw new Error('negative');
      return [Float32Array.from(distinct)];
    });
    const ask = (token, { length, decoder = 'viterbi', signal } = {}) =>
      batcher
        .backend(signal)(sequence(token, length), decoder)
        .then(
          ([[logit]]) => logit,
          (error) => error.code ?? error.message,
        );
    return { batches, ask };
  }

  test('starts the first call at once, and those that came meanwhile together', async () => {
    const { batches, ask } = watched();
    expect(await Promise.all([ask(1), ask(2), ask(3, { decoder: 'argmax' }), ask(4)])).toEqual([1, 2, 3, 4]);
    expect(batches).toEqual([[1], [2, 4], [3]]);
  });

  test('bounds a batch, and passes a large input straight on', async () => {
    const { batches, ask } = watched();
    await Promise.all([1, 300, 300, 300, 3000].map((length, token) => ask(token, { length })));
    expect(batches).toEqual([[0], [4], [1, 2], [3]]);
  });

  test('keeps a failure to the call that caused it', async () => {
    const { ask } = watched();
    expect(await Promise.all([1, 2, -3, 4].map((token) => ask(token)))).toEqual([1, 2, 'negative', 4]);
  });
});

describe.each([
  ['the engine', (name) => tinyModel(name)],
  ['onnxruntime', (name) => exported(tinyModel(name))],
])('on %s', (_, folderOf) => {
  test.each([
    ['bert-tagger', [{ text: '' }, ...tagged(60), ...tagged(3, 1, { clauses: 14 })]],
    ['roberta-classifier', [...tagged(60), ...tagged(3, 1, { clauses: 14 })]],
  ])('concurrent calls to %s get what one call does', async (name, texts) => {
    const model = await load(await folderOf(name));
    const inputs = texts.map((input, id) => ({ ...input, id }));
    expectSame(
      await Promise.all(inputs.map((input) => model.predict(input))),
      await model.predict(inputs),
      1e-5,
    );
  });

  test('a short call overtakes a long text that is under way', async () => {
    const model = await load(await folderOf('bert-tagger'));
    const [{ text }] = tagged(1);
    const expected = await model.predict(text);
    let [isUnderWay, answered] = [true, 0];
    const long = model
      .predict(
        tagged(8000, 1)
          .map((each, index) => `${index} ${each.text}`)
          .join(' '),
      )
      .finally(() => (isUnderWay = false));
    for (; isUnderWay; answered++) expectSame([await model.predict(text)], [expected], 1e-5);
    expect((await long).spans.length).toBeGreaterThan(0);
    // The text is some hundreds of small batches.
    expect(answered).toBeGreaterThan(20);
  });

  test('a full queue, a bad input, a signal and dispose() each leave the other calls alone', async () => {
    const model = await load(await folderOf('bert-tagger'), { maxQueue: 4 });
    const expected = await model.predict('Ann met June');
    const outcomes = async (calls) =>
      (await Promise.allSettled(calls)).map(({ value, reason }) => reason?.code ?? value.spans.length);
    const ask = (options) => model.predict('Ann met June', options);
    const count = expected.spans.length;

    const calls = [ask(), ask(), ask(), ask(), ask()];
    expect(await outcomes(calls)).toEqual([count, count, count, count, 'QUEUE_FULL']);
    await expect(calls[4]).rejects.toMatchObject(failure('QUEUE_FULL', /maxQueue/));

    const controller = new AbortController();
    const second = outcomes([ask(), model.predict({ text: 1 }), ask({ signal: controller.signal }), ask()]);
    setImmediate(() => controller.abort());
    await model.dispose();
    expect(await second).toEqual([count, 'INPUT_INVALID', 'ABORTED', count]);
  });
});
