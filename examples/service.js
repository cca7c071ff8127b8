// An HTTP service that finds entities, and asks a negation model about each.
//
//   node examples/service.js TAGGER NEGATION [--port 8080] [--host 127.0.0.1] [--threads N]
//
//   POST /entities {"text": "…"}   gives {"entities": [{start, end, label, text, score, negated}]}
//   POST /reload {}                loads both models again, and swaps them in without dropping a request
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { AcclimateError, load } from 'acclimate';

const MOST_BODY_BYTES = 100_000;
const MAX_QUEUE = 256;
/** On each side of an entity, in characters. */
const CONTEXT = 200;
const NEGATED = '1';

const { values: flags, positionals: names } = parseArgs({
  allowPositionals: true,
  options: {
    port: { type: 'string', default: '8080' },
    host: { type: 'string', default: '127.0.0.1' },
    threads: { type: 'string' },
  },
});
if (names.length !== 2) {
  console.error('Usage: node service.js TAGGER NEGATION [--port 8080] [--host 127.0.0.1] [--threads N]');
  process.exit(2);
}

async function loadModels() {
  const options = { maxQueue: MAX_QUEUE, threads: flags.threads ? Number(flags.threads) : undefined };
  const tagger = await load(names[0], { ...options, task: 'tagging' });
  try {
    const negation = await load(names[1], { ...options, task: 'classification' });
    return { tagger, negation };
  } catch (error) {
    await tagger.dispose();
    throw error;
  }
}

let models = await loadModels();
/** @type {Promise<unknown>} */
let reloading = Promise.resolve();

/** The old models answer until the new ones are ready, and dispose() lets their calls end. */
async function swapModels() {
  const old = models;
  models = await loadModels();
  await Promise.all([old.tagger.dispose(), old.negation.dispose()]);
  return { labels: models.tagger.labels };
}

/** @param {string} text @param {{ start: number, end: number }} span */
function inContext(text, { start, end }) {
  const from = start > CONTEXT ? text.lastIndexOf(' ', start - CONTEXT) + 1 : 0;
  const to = text.indexOf(' ', end + CONTEXT);
  return {
    text: text.slice(from, to < 0 ? undefined : to),
    target: { start: start - from, end: end - from },
  };
}

/** Concurrent calls are batched by the models themselves. @param {string} text @param {AbortSignal} signal */
async function findEntities(text, signal) {
  const { spans } = await models.tagger.predict(text, { signal });
  const questions = spans.map((span) => inContext(text, span));
  const answers = await models.negation.predict(questions, { signal });
  return { entities: spans.map((span, index) => ({ ...span, negated: answers[index].label === NEGATED })) };
}

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {AbortSignal} signal
 * @returns {Promise<[status: number, body: object]>}
 */
async function route(request, signal) {
  const { method, url, headers } = request;
  if (method !== 'POST' || (url !== '/entities' && url !== '/reload'))
    return [404, { error: 'POST to /entities or /reload.' }];
  // A page from another site cannot send this type without leave.
  if (!headers['content-type']?.startsWith('application/json'))
    return [415, { error: 'Send application/json.' }];
  if (url === '/reload') {
    const swapped = reloading.then(swapModels);
    reloading = swapped.catch(() => undefined);
    return [200, await swapped];
  }
  if (!(Number(headers['content-length']) <= MOST_BODY_BYTES))
    return [413, { error: `Send at most ${MOST_BODY_BYTES} bytes, with a Content-Length.` }];
  const body = /** @type {{ text?: unknown } | undefined} */ (await json(request).catch(() => undefined));
  if (typeof body?.text !== 'string') return [400, { error: 'Send {"text": "…"}.' }];
  return [200, await findEntities(body.text, signal)];
}

/** @type {Record<string, number>} */
const STATUSES = { QUEUE_FULL: 503, INPUT_INVALID: 400 };

/** @type {(error: unknown) => [status: number, body: object]} */
function explain(error) {
  if (error instanceof AcclimateError)
    return [STATUSES[error.code] ?? 500, { error: error.message, code: error.code }];
  console.error(error);
  return [500, { error: 'Unexpected failure.' }];
}

const server = createServer(async (request, response) => {
  const left = new AbortController();
  response.on('close', () => response.writableEnded || left.abort());
  const [status, body] = await route(request, left.signal).catch(explain);
  if (!server.listening) response.setHeader('connection', 'close');
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});
// Longer than a proxy's minute, so that no connection is closed just as a request is sent on it.
server.keepAliveTimeout = 65_000;
await once(server.listen(Number(flags.port), flags.host), 'listening');
const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
console.log(`Listening on http://${flags.host}:${port}`);

// Idle models keep nothing alive, so the process ends with the last request.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => server.close());
