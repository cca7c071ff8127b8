// examples/service.js under load on loopback, on the engine and on each kind of export.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { timed } from '../../dist/bench/timing.js';
import { exportOnnx } from '../../dist/index.js';
import { root } from '../setup/run.js';
import { writeSmallModel } from './small-model.js';
import { readTexts, say, sentencesOf, shuffled } from './support.js';

/** @typedef {import('./support.js').Context} Context */

const CLIENTS = 32;
/** In characters. */
const LONGEST_SENTENCE = 200;

/** @param {Context} context */
const readSentences = async ({ documents }) =>
  shuffled((await readTexts(documents)).flatMap(sentencesOf)).filter(
    ({ length }) => length <= LONGEST_SENTENCE,
  );

/** @param {string} backend @param {'tagger' | 'classifier'} role @param {Context} context */
async function modelFor(backend, role, context) {
  if (backend === 'engine') return context[role];
  const output = join(context.scratch, `${role}-${backend}`);
  if (!existsSync(output))
    await exportOnnx({ model: context[role], output, int8: backend === 'onnx-int8', device: 'cpu' });
  return output;
}

/** Of a process and its children, which hold the exported models. @param {number | undefined} pid */
function residentMegabytes(pid) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,rss='], { encoding: 'utf8' }).trim().split('\n');
  const family = rows
    .map((row) => row.trim().split(/\s+/).map(Number))
    .filter(([own, parent]) => own === pid || parent === pid);
  return Math.round(family.reduce((total, [, , kilobytes]) => total + kilobytes, 0) / 1024);
}

/** @param {string} backend @param {Context} context */
async function startService(backend, context) {
  const models = [await modelFor(backend, 'tagger', context), await modelFor(backend, 'classifier', context)];
  const args = [
    join(root, 'examples/service.js'),
    ...models,
    '--port',
    '0',
    '--threads',
    String(context.threads),
  ];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = once(child, 'close');
  const [line] = await Promise.race([once(child.stdout, 'data'), ended]);
  const address = /http:\S+/.exec(String(line))?.[0];
  if (!address) throw new Error('The service did not start.');

  /** @param {string} path @param {object} body */
  async function post(path, body) {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(address + path, { method: 'POST', headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`The service answered ${response.status}: ${await response.text()}`);
    return /** @type {Promise<{ entities: unknown[] }>} */ (response.json());
  }

  return {
    reload: () => post('/reload', {}),
    megabytes: () => residentMegabytes(child.pid),
    stop: () => (child.kill('SIGKILL'), ended),
    /** Each client sends the next text once it has its answer. @param {string[]} texts @param {number} clients */
    async send(texts, clients) {
      const left = texts.values();
      let entities = 0;
      const client = async () => {
        for (const text of left)
          await post('/entities', { text }).then((found) => (entities += found.entities.length));
      };
      await Promise.all(Array.from({ length: clients }, client));
      return entities;
    },
  };
}

/**
 * @param {string[]} backends
 * @param {Context} context
 * @param {(service: Awaited<ReturnType<typeof startService>>) => Promise<object>} measure
 */
async function onEachBackend(backends, context, measure) {
  /** @type {Record<string, object>} */
  const results = {};
  for (const backend of backends) {
    say(`serving on ${backend}`);
    const running = await startService(backend, context);
    results[backend] = await measure(running).finally(running.stop);
  }
  return results;
}

/** The same distinct sentences, from one client and from many. @param {Context} context */
export async function service(context) {
  const sentences = await readSentences(context);
  const texts = sentences.slice(0, context.quick ? CLIENTS : 3 * CLIENTS);
  return onEachBackend(['engine', 'onnx', 'onnx-int8'], context, async ({ send }) => {
    await send(sentences.slice(-8), CLIENTS);
    const [one, many] = [await timed(() => send(texts, 1)), await timed(() => send(texts, CLIENTS))];
    if (one.result !== many.result)
      throw new Error(`One client got ${one.result} entities, and ${CLIENTS} got ${many.result}.`);
    return {
      requests: texts.length,
      entities: one.result,
      requestsPerSecond: { 1: texts.length / one.seconds, [CLIENTS]: texts.length / many.seconds },
      ratio: one.seconds / many.seconds,
    };
  });
}

/** Resident megabytes after each tenth of the requests, then of the reloads. @param {Context} context */
export async function serviceMemory(context) {
  const sentences = await readSentences(context);
  const [requests, reloads] = context.quick ? [100, 10] : [10_000, 50];
  // Beside small models a leak shows sooner. Their exports need a folder of their own.
  const scratch = mkdtempSync(join(context.scratch, 'small-'));
  const small = {
    ...context,
    scratch,
    tagger: join(scratch, 'tagger'),
    classifier: join(scratch, 'classifier'),
  };
  await writeSmallModel(context.tagger, small.tagger);
  await writeSmallModel(context.classifier, small.classifier);
  return onEachBackend(['engine', 'onnx'], small, async ({ send, reload, megabytes }) => {
    const [overRequests, overReloads] = [/** @type {number[]} */ ([]), /** @type {number[]} */ ([])];
    let [sent, entities] = [0, 0];
    const next = () => sentences[sent++ % sentences.length];
    while (sent < requests) {
      entities += await send(Array.from({ length: requests / 10 }, next), CLIENTS);
      overRequests.push(megabytes());
    }
    for (let round = 1; round <= reloads; round++) {
      await reload();
      await send([next()], 1);
      if (round % (reloads / 10) === 0) overReloads.push(megabytes());
    }
    return { requests, entities, overRequests, reloads, overReloads };
  });
}
