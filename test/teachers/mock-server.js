// An OpenAI-compatible server on this machine, which answers as a test tells it to.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { ENTITIES } from '../support/toy.js';

const servers = [];
afterAll(() => Promise.all(servers.map((server) => server.close())));

const TOY_PHRASE = /Ann June|Ann|Monday|Friday/g;
const typeOf = (phrase) => Object.keys(ENTITIES).find((label) => ENTITIES[label].includes(phrase));

/** The right answer on a sentence of the toy tagging task. */
export const toyAnswer = (text) => ({
  spans: (text.match(TOY_PHRASE) ?? []).map((phrase) => ({ text: phrase, label: typeOf(phrase) })),
});

export const completion = (content, finish_reason = 'stop') => ({
  choices: [{ message: { role: 'assistant', content }, finish_reason }],
  usage: { prompt_tokens: 10, completion_tokens: 2 },
});

/** A reply with its own status, body or headers. */
export const raw =
  (status, body = {}, headers = {}) =>
  (response) =>
    response
      .writeHead(status, { 'content-type': 'application/json', ...headers })
      .end(typeof body === 'string' ? body : JSON.stringify(body));

/** An error that may be retried at once. */
export const refusal = (status, message = 'No.') =>
  raw(status, { error: { message } }, { 'retry-after': '0' });

/** `answer` gives a reply's text, its JSON, or a function that writes the response. */
export async function mockServer(answer = toyAnswer, models = ['toy']) {
  const mock = { requests: [], mostInFlight: 0, texts: () => mock.requests.map(({ text }) => text) };
  let inFlight = 0;
  const server = createServer(async (request, response) => {
    if (request.url === '/v1/models') return raw(200, { data: models.map((id) => ({ id })) })(response);
    if (request.url !== '/v1/chat/completions') return raw(404)(response);
    mock.mostInFlight = Math.max(mock.mostInFlight, ++inFlight);
    const body = JSON.parse(await readText(request));
    const text = body.messages.at(-1).content;
    const attempt = mock.texts().filter((each) => each === text).length;
    const number = mock.requests.push({ text, body, headers: request.headers, at: performance.now() });
    const given = await answer(text, { body, attempt, number });
    inFlight--;
    if (typeof given === 'function') return given(response);
    raw(200, completion(typeof given === 'string' ? given : JSON.stringify(given)))(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  mock.url = `http://127.0.0.1:${server.address().port}/v1`;
  mock.close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  servers.push(mock);
  return mock;
}
