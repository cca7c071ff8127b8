// `acclimate serve` under load on loopback, on the engine and on exports.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { timed } from '../../dist/bench/timing.js';
import { exportOnnx } from '../../dist/index.js';
import { root } from '../setup/run.js';
import { writeSmallModel } from './small-model.js';
import { quantile, readTexts, say, sentencesOf, shuffled } from './support.js';

/** @typedef {import('./support.js').Context} Context */

const CLIENTS = 32;
/** In characters. */
const [LONGEST_SENTENCE, LONG_TEXT] = [200, 20_000];

/** @param {Context} context */
const readSentences = async ({ documents }) =>
  shuffled((await readTexts(documents)).flatMap(sentencesOf)).filter(
    ({ length }) => length <= LONGEST_SENTENCE,
  );

/** Of a process and its children, which hold the exported models. @param {number | undefined} pid */
function residentMegabytes(pid) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,rss='], { encoding: 'utf8' }).trim().split('\n');
  const family = rows
    .map((row) => row.trim().split(/\s+/).map(Number))
    .filter(([own, parent]) => own === pid || parent === pid);
  return Math.round(family.reduce((total, [, , kilobytes]) => total + kilobytes, 0) / 1024);
}

/** @param {string[]} args */
async function startServer(args) {
  const command = [join(root, 'dist/cli/main.js'), 'serve', ...args, '--port', '0', '--quiet'];
  const child = spawn(process.execPath, command, { stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(child, 'close');
  const [line] = await Promise.race([once(child.stdout, 'data'), ended]);
  const address = /http:\S+/.exec(String(line))?.[0];
  if (!address) throw new Error('The server did not start.');
  // fetch would take much of the cores that the server needs.
  const agent = new Agent({ keepAlive: true });

  /** @param {string} path @param {object} body */
  async function post(path, body) {
    const [response] = await once(
      request(address + path, { method: 'POST', agent }).end(JSON.stringify(body)),
      'response',
    );
    const answer = /** @type {{ predictions: { spans: unknown[] }[] }} */ (await json(response));
    if (response.statusCode !== 200) throw new Error(`The server answered ${JSON.stringify(answer)}`);
    return answer;
  }

  return {
    reload: () => post('/v1/reload', {}),
    megabytes: () => residentMegabytes(child.pid),
    stop: () => (agent.destroy(), child.kill(), ended),
    /** Each client sends the next text once it has its answer. @param {Iterable<string>} texts @param {number} clients */
    async send(texts, clients) {
      const left = Array.isArray(texts) ? texts.values() : texts;
      /** @type {number[]} */
      const waits = [];
      let spans = 0;
      const client = async () => {
        for (const text of left) {
          const { result, seconds } = await timed(() => post('/v1/predict', { inputs: [text] }));
          spans += result.predictions[0].spans.length;
          waits.push(1000 * seconds);
        }
      };
      const { seconds } = await timed(() => Promise.all(Array.from({ length: clients }, client)));
      const milliseconds = { median: quantile(waits, 0.5), p99: quantile(waits, 0.99) };
      return { spans, requestsPerSecond: waits.length / seconds, milliseconds };
    },
  };
}

/**
 * @param {string} model @param {Context} context
 * @param {(server: Awaited<ReturnType<typeof startServer>>) => Promise<object>} measure
 */
async function onEachRuntime(model, { scratch, threads }, measure) {
  const output = join(scratch, 'export');
  await exportOnnx({ model, output, int8: true, device: 'cpu', overwrite: true });
  const runtimes = {
    'engine int8': [model, '--precision', 'int8', '--device', 'cpu'],
    'export int8': [output],
  };
  /** @type {Record<string, object>} */
  const results = {};
  for (const [name, args] of Object.entries(runtimes)) {
    say(`serving on the ${name}`);
    const server = await startServer([...args, '--threads', String(threads)]);
    results[name] = await measure(server).finally(server.stop);
  }
  return results;
}

/** The same distinct sentences from one client and from many, and then from one while a long text is under way. @param {Context} context */
export async function service(context) {
  const sentences = await readSentences(context);
  const texts = sentences.slice(0, context.quick ? CLIENTS : 16 * CLIENTS);
  return onEachRuntime(context.tagger, context, async ({ send }) => {
    await send(sentences.slice(-CLIENTS), CLIENTS);
    const [one, many] = [await send(texts, 1), await send(texts, CLIENTS)];
    if (one.spans !== many.spans)
      throw new Error(`One client got ${one.spans} spans, and ${CLIENTS} got ${many.spans}.`);
    let isUnderWay = true;
    function* meanwhile() {
      for (const text of texts) if (isUnderWay) yield text;
    }
    const [long, behindLong] = await Promise.all([
      send([sentences.join(' ').slice(-LONG_TEXT)], 1).finally(() => (isUnderWay = false)),
      send(meanwhile(), 1),
    ]);
    return { requests: texts.length, one, many, long, behindLong };
  });
}

/** Resident megabytes after each tenth of the requests, then of the reloads. @param {Context} context */
export async function serviceMemory(context) {
  const sentences = await readSentences(context);
  const [requests, reloads] = context.quick ? [100, 10] : [150_000, 30];
  // Beside a small model a leak shows sooner.
  const model = join(context.scratch, 'served');
  await writeSmallModel(context.tagger, model);
  return onEachRuntime(model, context, async ({ send, reload, megabytes }) => {
    const [overRequests, overReloads] = [/** @type {number[]} */ ([]), /** @type {number[]} */ ([])];
    let sent = 0;
    const next = () => sentences[sent++ % sentences.length];
    while (sent < requests) {
      await send(Array.from({ length: requests / 10 }, next), CLIENTS);
      overRequests.push(megabytes());
    }
    for (let round = 1; round <= reloads; round++) {
      await reload();
      await send([next()], 1);
      if (round % (reloads / 10) === 0) overReloads.push(megabytes());
    }
    return { requests, overRequests, reloads, overReloads };
  });
}
