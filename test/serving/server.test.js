// `acclimate serve`, as a client meets it.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { exportOnnx } from '../../dist/index.js';
import { load, toyTagger } from '../api/support.js';
import { acclimate, failure } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { tagged, textsOf } from '../support/toy.js';
import { expectSame, exported, serving } from './support.js';

const text = 'rain on Monday and the Ann met.';
const codesOf = (answers) => answers.map(({ status, body }) => `${status} ${body.error?.code}`);

async function metricsOf(server) {
  const { content } = await server.ask('/metrics');
  expect(content).not.toMatch(/Monday|Ann\b/);
  return Object.fromEntries(
    Array.from(content.matchAll(/^acclimate_(.+) (\S+)$/gm), ([, name, value]) => [name, Number(value)]),
  );
}

/** A request that the server has taken up, and whose body has not ended. */
async function heldOpen(server) {
  const own = request(`${server.address}/v1/predict`, { method: 'POST', agent: false });
  own.write('{"inputs": [');
  while ((await metricsOf(server)).queue_depth === 0);
  return async () => json((await once(own.end(`"${text}"]}`), 'response'))[0]);
}

let tagger;
beforeAll(async () => {
  tagger = await toyTagger();
});

describe('on the engine', () => {
  let server;
  beforeAll(async () => {
    server = await serving(tagger.output, ['--max-queue', '1']);
  });

  test('listens on loopback, says which model it has, and predicts as the library does', async () => {
    expect(server.address).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect((await server.ask('/health')).body).toMatchObject({
      status: 'ok',
      model: { task: 'tagging', labels: tagger.model.labels, runtime: 'engine' },
    });
    const inputs = [text, '', { id: 'a', text: `🌧 ${text}` }];
    expect((await server.ask('/v1/predict', { inputs })).body).toEqual({
      predictions: await tagger.model.predict(inputs),
    });
    expect(
      (await server.ask('/v1/predict', { inputs: [text], minScore: 1 })).body.predictions[0].spans,
    ).toEqual([]);
    expect((await server.ask('/v1/predict', { inputs: [] })).body).toEqual({ predictions: [] });
  });

  test('refuses a bad request with a code, and quotes none of it', async () => {
    const refused = [];
    const bodies = [
      '{"inputs": Monday',
      'null',
      { inputs: 'Monday' },
      { inputs: [{ text: 1 }] },
      { inputs: { paths: ['.'] } },
    ];
    for (const body of [...bodies, { inputs: ['a'.repeat(2 ** 20)] }, { inputs: Array(10_001).fill('') }])
      refused.push(await server.ask('/v1/predict', body));
    refused.push(
      await server.ask('/v1/predict', 'a'.repeat(2 ** 20 + 1), { 'transfer-encoding': 'chunked' }),
    );
    refused.push(await server.ask('/Monday'));
    for (const headers of [{ host: 'elsewhere.example' }, { origin: 'http://elsewhere.example' }])
      refused.push(await server.ask('/v1/predict', { inputs: [text] }, headers));
    expect(codesOf(refused)).toEqual([
      ...Array(5).fill('400 INPUT_INVALID'),
      ...Array(3).fill('413 LIMIT_EXCEEDED'),
      '404 INPUT_NOT_FOUND',
      ...Array(2).fill('403 HOST_NOT_ALLOWED'),
    ]);
    expect(JSON.stringify(refused)).not.toContain('Monday');
  });

  test('measures drift from the rates that are stored with the model', async () => {
    await server.ask('/v1/predict', { inputs: textsOf(tagged(500, 5)) });
    const alike = await metricsOf(server);
    expect(alike.label_drift).toBeLessThan(0.1);
    expect(alike['request_duration_seconds_count']).toBeGreaterThan(0);
    await server.ask('/v1/predict', { inputs: textsOf(tagged(3000, 6, { entities: { PER: ['Ann'] } })) });
    const shifted = await metricsOf(server);
    expect(shifted.label_drift).toBeGreaterThan(0.4);
    expect(shifted.inputs_total).toBe(alike.inputs_total + 3000);
  });

  test('refuses what does not fit its queue, and on SIGTERM answers what is under way', async () => {
    const finish = await heldOpen(server);
    expect(codesOf([await server.ask('/v1/predict', { inputs: [text] })])).toEqual(['503 QUEUE_FULL']);
    server.child.kill('SIGTERM');
    while (await server.ask('/health').catch(() => false));
    expect((await finish()).predictions[0].spans).toHaveLength(2);
    expect(await server.ended).toMatchObject({ status: 0, stdout: `${server.address}\n`, stderr: '' });
  });
});

test('a model with no stored rates is compared with its first inputs', async () => {
  const server = await serving(tinyModel('bert-classifier'));
  const send = async (count) =>
    (await server.ask('/v1/predict', { inputs: Array(count).fill(text) })).body.predictions;
  const [{ label, score }] = await send(200);
  expect(Object.keys(await metricsOf(server)).join()).not.toContain('recent');
  await send(10);
  expect(await metricsOf(server)).toMatchObject({
    [`label_rate{label="${label}",window="baseline"}`]: 1,
    'confidence{window="recent"}': expect.closeTo(score, 5),
    label_drift: 0,
  });
});

test('another host needs a token, which every route but the bare health check then asks for', async () => {
  expect(await acclimate(['serve', tagger.output, '--host', '0.0.0.0'])).toMatchObject(
    failure('OPTION_INVALID'),
  );
  const server = await serving(tagger.output, [], { ACCLIMATE_SERVE_TOKEN: 'secret' });
  const routes = [
    ['/v1/predict', { inputs: [] }],
    ['/v1/reload', {}],
    ['/metrics'],
    ['/label-studio/health'],
  ];
  for (const [authorization, status] of [
    ['', 401],
    ['Bearer secre', 401],
    ['Bearer secret', 200],
    [`Basic ${btoa('a:secret')}`, 200],
  ])
    for (const [path, body] of routes)
      expect((await server.ask(path, body, { authorization })).status).toBe(status);
  expect((await server.ask('/health')).body).toEqual({ status: 'ok' });
});

test('swaps in a new export under load, drops no request, and keeps it if the next does not load', async () => {
  const folder = await exported(tagger.model);
  const server = await serving(folder);
  const ask = () => server.ask('/v1/predict', { inputs: [text] });
  expectSame((await ask()).body.predictions, await tagger.model.predict([text]));
  const before = (await server.ask('/health')).body.model;
  const model = await load(tagger.output, { rules: [{ phrase: 'rain', label: 'PER' }] });
  await exportOnnx({ model, output: folder, overwrite: true });
  const isNew = ({ body }) => body.predictions[0].spans[0].text === 'rain';

  let swapped = false;
  const client = async () => {
    const answers = [];
    while (!swapped) answers.push(await ask());
    return [...answers, await ask()];
  };
  const clients = Array.from({ length: 8 }, client);
  const { body } = await server.ask('/v1/reload', {}).finally(() => (swapped = true));
  expect(body.model).toEqual({
    ...before,
    runtime: 'onnx',
    version: expect.not.stringMatching(before.version),
  });
  for (const answers of await Promise.all(clients)) {
    expect(answers.filter(({ status }) => status !== 200)).toEqual([]);
    expect([isNew(answers[0]), isNew(answers.at(-1))]).toEqual([false, true]);
  }

  rmSync(join(folder, 'config.json'));
  expect((await server.ask('/v1/reload', {})).status).toBe(500);
  expect(isNew(await ask())).toBe(true);
  server.child.kill('SIGTERM');
  expect(await server.ended).toMatchObject({ status: 0, stderr: expect.stringMatching(/reload failed/) });
});
