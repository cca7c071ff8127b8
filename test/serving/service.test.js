// examples/service.js, as a client meets it.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { exportOnnx } from '../../dist/index.js';
import { adapt, toyClassifier, toyTagger } from '../api/support.js';
import { start } from '../cli/run.js';
import { tagged } from '../support/toy.js';
import { exported } from './support.js';

const main = fileURLToPath(new URL('../../examples/service.js', import.meta.url));
const text = 'rain on Monday and the Ann met.';
let tagger, negation, folder, service, address;

beforeAll(async () => {
  [tagger, negation] = [await toyTagger(), await toyClassifier()];
  folder = await exported(tagger.model);
  service = start([folder, negation.output, '--port', '0', '--threads', '1'], { main });
  address = /http:\S+/.exec((await once(service.child.stdout, 'data'))[0])[0];
});
afterAll(() => service.child.kill('SIGKILL'));

async function post(path, body, type = 'application/json') {
  const response = await fetch(address + path, { method: 'POST', headers: { 'content-type': type }, body });
  return { status: response.status, ...(await response.json()) };
}

const ask = (own = text) => post('/entities', JSON.stringify({ text: own }));

test('listens on loopback, finds entities and asks about each', async () => {
  expect(address).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const negated = new Set();
  for (const own of [text, 'rain in no Ann met.']) {
    const { spans } = await tagger.model.predict(own);
    const answers = await negation.model.predict(
      spans.map(({ start, end }) => ({ text: own, target: { start, end } })),
    );
    const entities = spans.map((span, index) => ({
      ...span,
      score: expect.closeTo(span.score, 4),
      negated: answers[index].label === '1',
    }));
    expect(await ask(own)).toEqual({ status: 200, entities });
    for (const entity of entities) negated.add(entity.negated);
  }
  expect(negated.size).toBe(2);
  expect(await ask('')).toEqual({ status: 200, entities: [] });
});

test('refuses a bad request, and goes on', async () => {
  const refused = [
    await post('/entities', '{"text":'),
    await post('/entities', 'null'),
    await ask('a'.repeat(100_000)),
    await post('/reload', '{}', 'text/plain'),
    await post('/other', '{}'),
  ];
  expect(refused.map(({ status }) => status)).toEqual([400, 400, 413, 415, 404]);
  expect((await ask()).status).toBe(200);
});

test('swaps in a newly adapted model under load, and drops no request', async () => {
  const rules = [{ phrase: 'rain', label: 'PER' }];
  const { model } = await adapt({
    model: tagger.model,
    data: tagged(8),
    method: { name: 'ptst', epochs: 1 },
    rules,
  });
  await exportOnnx({ model, output: folder, overwrite: true });
  const isNew = ({ entities }) => entities[0].text === 'rain';

  let swapped = false;
  const client = async () => {
    const answers = [];
    while (!swapped) answers.push(await ask());
    return [...answers, await ask()];
  };
  const clients = Array.from({ length: 8 }, client);
  expect(await post('/reload', '{}').finally(() => (swapped = true))).toMatchObject({ status: 200 });
  for (const answers of await Promise.all(clients)) {
    expect(answers.filter(({ status }) => status !== 200)).toEqual([]);
    expect([isNew(answers[0]), isNew(answers.at(-1))]).toEqual([false, true]);
  }
});

test('keeps its models if the new ones do not load, and ends by itself on SIGTERM', async () => {
  rmSync(join(folder, 'config.json'));
  expect(await post('/reload', '{}')).toMatchObject({ status: 500, code: 'MODEL_NOT_FOUND' });
  expect((await ask()).status).toBe(200);
  service.child.kill('SIGTERM');
  expect(await service.ended).toMatchObject({ status: 0, stderr: '' });
});
