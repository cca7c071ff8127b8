import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { adapt, load } from '../../dist/index.js';
import { tinyModel } from '../support/models.js';

const TEXTS = ['Rain fell on Monday.', '', 'It stopped in June. The river rose.', 'No more came.'];

let model;
beforeAll(async () => (model = await load(tinyModel('bert-tagger'))));
afterAll(() => model.dispose());

test('a source that waits for each answer gets it, and it is the same as in a batch', async () => {
  const source = new PassThrough({ objectMode: true });
  const answers = model.predictStream(source);
  const batch = await model.predict(TEXTS);
  expect(batch.flatMap(({ spans }) => spans)).not.toEqual([]);
  for (const [index, { id, spans }] of batch.entries()) {
    source.write(TEXTS[index]);
    const close = spans.map((span) => ({ ...span, score: expect.closeTo(span.score, 5) }));
    expect((await answers.next()).value).toEqual({ id, spans: close });
  }
  source.end();
  expect((await answers.next()).done).toBe(true);
});

test('after a pause, a fault of the source reaches the caller, and the caller can leave', async () => {
  const [failing, quiet] = [0, 1].map(() => new PassThrough({ objectMode: true }));
  const streams = [failing, quiet].map((source) => model.predictStream(source));
  for (const source of [failing, quiet]) source.write(TEXTS[0]);
  for (const answers of streams) await answers.next();
  failing.destroy(new Error('the line dropped'));
  await expect(streams[0].next()).rejects.toThrow('the line dropped');
  expect((await streams[1].return()).done).toBe(true);
});

test("adapt's blocks do not depend on the source's pace", async () => {
  async function* slowly() {
    for (const text of TEXTS) yield await sleep(20, text);
  }
  const blocksOf = async (data) => {
    const read = [];
    const onProgress = ({ stage, done }) => stage === 'read' && read.push(done);
    await (await adapt({ model, data, method: { name: 'ptst', epochs: 1 }, onProgress })).model.dispose();
    return read;
  };
  expect(await blocksOf(slowly())).toEqual(await blocksOf(TEXTS));
});
