import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { fileOf } from '../api/support.js';
import { acclimate, failure } from '../cli/run.js';
import { tinyModel } from '../support/models.js';
import { tagged, textsOf } from '../support/toy.js';
import { serve } from './command.js';
import { newLesson } from './support.js';

let args, server;
beforeAll(async () => {
  args = [tinyModel('roberta-tagger'), fileOf('notes.txt', textsOf(tagged(60)).join('\n\n'))];
  server = await serve([...args, '-o', newLesson()]);
});

async function send(path, { body, headers } = {}) {
  const sent = request(new URL(path, server.address), {
    method: body === undefined ? 'GET' : 'POST',
    headers,
    agent: false,
  });
  const [response] = await once(sent.on('error', () => undefined).end(body), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}
const call = async (name, given = {}) =>
  JSON.parse((await send(`api/${name}`, { body: JSON.stringify(given) })).body);

test('the page comes with a policy that lets it load nothing else', async () => {
  const { status, headers } = await send('');
  expect([status, headers['cache-control'], headers['referrer-policy']]).toEqual([
    200,
    'no-store',
    'no-referrer',
  ]);
  expect(headers['content-security-policy']).toMatch(
    /^default-src 'none';(?!.*unsafe).*frame-ancestors 'none'/,
  );
});

test.each([
  ['no token', '/', {}],
  ['another token', `/${'a'.repeat(24)}/api/state`, { body: '{}' }],
  ['another host', 'api/state', { body: '{}', headers: { host: 'example.test' } }],
  ['another origin', 'api/state', { body: '{}', headers: { origin: 'http://example.test' } }],
  ['an origin on another port', 'api/state', { body: '{}', headers: { origin: 'http://127.0.0.1:1' } }],
])('a request with %s is refused', async (_, path, options) => {
  expect(await send(path, options)).toMatchObject({ status: 403, body: expect.stringMatching(/^{"error"/) });
});

test('a port that ssh has forwarded is accepted', async () => {
  const headers = { host: 'localhost:9000', origin: 'http://localhost:9000' };
  expect((await send('api/state', { body: '{}', headers })).status).toBe(200);
});

test('a large or a wrong body is refused, and the server goes on', async () => {
  const large = { body: '', headers: { 'content-length': 2 ** 20 + 1 } };
  expect((await send('api/answer', large)).status).toBe(413);
  for (const name of [
    'answer',
    'skip',
    'mark',
    'addType',
    'mergeTypes',
    'setGuidelines',
    'question',
    'search',
    'around',
  ])
    for (const body of ['{', 'null', '{"id":1,"name":[],"text":{}}'])
      expect([name, (await send(`api/${name}`, { body })).status]).toEqual([name, 400]);
  expect((await send('api/constructor', { body: '{}' })).status).toBe(404);
});

test("the open question stays until it is answered, and a check's guess is never sent", async () => {
  let { question } = await call('state');
  expect((await call('state')).question).toEqual(question);
  for (let turn = 0; turn < 4; turn++) {
    expect(question.suggested).toBeDefined();
    ({ question } = await call('answer', { id: question.id, spans: [] }));
  }
  expect([question.check, question.suggested, (await call('question', question)).suggested]).toEqual([
    true,
    undefined,
    undefined,
  ]);
});

test('a port that is taken, and a missing output, are wrong calls', async () => {
  const { port } = new URL(server.address);
  expect(await acclimate(['teach', ...args, '-o', newLesson(), '--port', port, '--quiet'])).toMatchObject(
    failure('OPTION_INVALID'),
  );
  expect(await acclimate(['teach', ...args])).toMatchObject(failure('OPTION_INVALID'));
});

test('Ctrl-C ends it cleanly', async () => {
  server.child.kill('SIGINT');
  expect(await server.ended).toMatchObject({
    signal: 'SIGINT',
    stderr: expect.not.stringContaining('warning'),
  });
});
