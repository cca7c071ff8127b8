import { execFile, execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { request as send } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { HubClient } from '../../dist/pretrained/hub/client.js';
import { proxyFor } from '../../dist/web/proxy.js';
import { hubSettings } from '../../dist/pretrained/hub/settings.js';
import { readModel } from '../../dist/pretrained/index.js';
import { tinyModel } from '../support/models.js';
import { listen, sendRange, startHub } from './mock-hub.js';
import { changedModel, failure, readWeight, scratch } from './support.js';

const NAME = 'owner/tagger';
const outerEnvironment = { ...process.env };
let hub, home, commit, weights;

const cached = (...path) => join(home, 'hub', 'models--owner--tagger', ...path);
const expectWholeWeights = ({ weights: [{ tensor }] }) =>
  expect(readFileSync(tensor.file).equals(weights)).toBe(true);
const weightBlobs = () => readdirSync(cached('blobs')).filter((name) => name.length > 40);
const ranges = () => hub.storageRequests.map(({ headers }) => headers.range);

/** Sends the first bytes of a file, then does `next`. */
const partial = (length, next) => (_, response, bytes) => {
  response
    .writeHead(200, { 'content-length': bytes.length })
    .write(bytes.subarray(0, length), () => next?.(response));
};
const hangUp = (response) => setTimeout(() => response.destroy(), 100);

beforeAll(() => {
  weights = readFileSync(join(tinyModel('bert-tagger'), 'model.safetensors'));
}, 300_000);

beforeEach(async () => {
  hub = await startHub();
  home = scratch();
  commit = hub.publish(NAME, tinyModel('bert-tagger'));
  const unrelated = Object.entries(outerEnvironment).filter(
    ([name]) => !/^(HF_|HUGGING|TRANSFORMERS_)|_proxy$/i.test(name),
  );
  process.env = { ...Object.fromEntries(unrelated), HF_ENDPOINT: hub.url, HF_HOME: home };
});

afterEach(() => {
  hub.close();
  process.env = outerEnvironment;
});

describe('the cache', () => {
  test('has the standard layout, which huggingface_hub reads', async () => {
    const checkpoint = await readModel(NAME);
    expect(checkpoint.source).toEqual({ name: NAME, revision: commit });
    expectWholeWeights(checkpoint);
    expect(readFileSync(cached('refs', 'main'), 'utf8')).toBe(commit);
    expect(readlinkSync(cached('snapshots', commit, 'model.safetensors'))).toMatch(
      /^\.\.\/\.\.\/blobs\/[0-9a-f]{64}$/,
    );
    expect(existsSync(cached('.no_exist', commit, 'added_tokens.json'))).toBe(true);

    const script = `from huggingface_hub import try_to_load_from_cache as find; print(find('${NAME}', 'model.safetensors'))`;
    const found = execFileSync(process.env.ACCLIMATE_TEST_PYTHON, ['-c', script], {
      encoding: 'utf8',
      env: process.env,
    });
    expect(found.trim()).toBe(checkpoint.weights[0].tensor.file);
  });

  test.each([
    ['HF_HUB_CACHE', ''],
    ['XDG_CACHE_HOME', 'huggingface/hub'],
  ])('follows %s', async (variable, below) => {
    delete process.env.HF_HOME;
    process.env.HF_TOKEN = 'test';
    process.env[variable] = home;
    await readModel(NAME);
    expect(readdirSync(join(home, below))).toEqual(['models--owner--tagger']);
  });

  test('opens a model with one request, or with none at a commit', async () => {
    await readModel(NAME);
    hub.requests.length = 0;
    await readModel(NAME);
    await readModel(NAME, { revision: commit });
    expect(hub.requests.map(({ method }) => method)).toEqual(['HEAD']);
  });

  test('serves HF_HUB_OFFLINE with no request', async () => {
    await readModel(NAME);
    hub.requests.length = 0;
    process.env.HF_HUB_OFFLINE = '1';
    expectWholeWeights(await readModel(NAME));
    await expect(readModel('owner/other')).rejects.toMatchObject(
      failure('MODEL_NOT_FOUND', /HF_HUB_OFFLINE/),
    );
    expect(hub.requests).toEqual([]);
  });

  test.each([
    ['down', () => hub.close()],
    ['failing', () => (hub.intercept = (_, response) => response.writeHead(503).end())],
    ['silent', () => (hub.intercept = () => true)],
  ])('stands in for a hub that is %s', async (_, breakHub) => {
    await readModel(NAME);
    breakHub();
    process.env.HF_HUB_ETAG_TIMEOUT = '0.2';
    expectWholeWeights(await readModel(NAME));
  });

  test('follows a new commit, and shares its unchanged files', async () => {
    await readModel(NAME);
    const next = hub.publish(NAME, changedModel('bert-tagger', { 'config.json': { hidden_act: 'relu' } }));
    expect((await readModel(NAME)).encoder.hidden_act).toBe('relu');
    expect(readFileSync(cached('refs', 'main'), 'utf8')).toBe(next);
    expect(hub.storageRequests).toHaveLength(1);
  });

  test('keeps the old commit when an update fails', async () => {
    await readModel(NAME);
    hub.publish(NAME, tinyModel('roberta-tagger'));
    hub.transfers.push((_, response) => response.writeHead(403).end());
    await expect(readModel(NAME)).rejects.toMatchObject(failure('DOWNLOAD_FAILED', /HTTP 403/));
    hub.close();
    expectWholeWeights(await readModel(NAME));
  });

  test('replaces a cut-off file once it is deleted, and clears abandoned downloads', async () => {
    await readModel(NAME);
    const file = cached('snapshots', commit, 'model.safetensors');
    truncateSync(file, 9000);
    await expect(readModel(NAME)).rejects.toMatchObject({ code: 'MODEL_CORRUPT', file });
    rmSync(file);
    const abandoned = cached('blobs', `a.${'0'.repeat(36)}.incomplete`);
    writeFileSync(abandoned, '');
    utimesSync(abandoned, 0, 0);
    expectWholeWeights(await readModel(NAME));
    expect(existsSync(abandoned)).toBe(false);
  });

  test('notes no file as absent on a 404 that has no code, and still serves a commit with the hub down', async () => {
    hub.intercept = ({ url }, response) =>
      !existsSync(join(tinyModel('bert-tagger'), url.split('/').at(-1))) &&
      url.includes('resolve') &&
      response.writeHead(404).end();
    expectWholeWeights(await readModel(NAME));
    expect(existsSync(cached('.no_exist'))).toBe(false);
    hub.close();
    expectWholeWeights(await readModel(NAME, { revision: commit }));
  });

  test('that Python filled is refused offline if it lacks our files, and completed online', async () => {
    const folder = scratch();
    cpSync(new URL('../fixtures/v1/tagger', import.meta.url), folder, { recursive: true });
    hub.publish(NAME, folder);
    const script = `from huggingface_hub import hf_hub_download as get
for name in ['config.json', 'model.safetensors', 'vocab.txt']: get('${NAME}', name)`;
    await promisify(execFile)(process.env.ACCLIMATE_TEST_PYTHON, ['-c', script], { env: process.env });
    process.env.HF_HUB_OFFLINE = '1';
    await expect(readModel(NAME)).rejects.toMatchObject(
      failure('MODEL_NOT_FOUND', /cached copy.*acclimate.json/),
    );
    delete process.env.HF_HUB_OFFLINE;
    expect((await readModel(NAME)).weights.at(-1).name).toBe('crf.start');
  });

  test('holds each file once where there are no links', async () => {
    process.env.HF_HUB_DISABLE_SYMLINKS = '1';
    expectWholeWeights(await readModel(NAME));
    expect(lstatSync(cached('snapshots', commit, 'model.safetensors')).isFile()).toBe(true);
    expect(readdirSync(cached('blobs'))).toEqual([]);
  });

  test('that cannot be written is a clear error', async () => {
    writeFileSync(join(home, 'hub'), '');
    await expect(readModel(NAME)).rejects.toMatchObject(failure('WRITE_FAILED', /HF_HUB_CACHE/));
  });

  test('is safe for two processes at once, which then exit', async () => {
    const waiting = [];
    const meet = (...transfer) =>
      waiting.push(transfer) === 2 && waiting.forEach((each) => sendRange(...each));
    hub.transfers.push(meet, meet);
    const module = new URL('../../dist/pretrained/index.js', import.meta.url);
    const script = `import('${module}').then(({ readModel }) => readModel('${NAME}'))`;
    await Promise.all(
      [1, 2].map(() => promisify(execFile)(process.execPath, ['-e', script], { env: process.env })),
    );
    expect(weightBlobs()).toHaveLength(1);
    expectWholeWeights(await readModel(NAME));
  });
});

describe('names and revisions', () => {
  test.each([
    '../checkpoint/typo',
    '../typo',
    '/no/such/folder',
    '~/model',
    'a/b/c',
    'adapted/',
    'C:\\model',
    'my model',
    'test/typo',
    '',
  ])('the path %j is not sent to the hub', async (name) => {
    await expect(readModel(name)).rejects.toMatchObject(failure('MODEL_NOT_FOUND', /Check the path/));
    expect(hub.requests).toEqual([]);
  });

  test('an unknown model leaves nothing behind', async () => {
    await expect(readModel('owner/typo')).rejects.toMatchObject(
      failure('MODEL_NOT_FOUND', /owner\/typo.*HF_TOKEN/),
    );
    expect(readdirSync(home)).toEqual([]);
  });

  test('a revision chooses the version', async () => {
    const revision = hub.publish(NAME, tinyModel('bert-classifier'), 'refs/pr/1');
    expect(await readModel(NAME, { revision: 'refs/pr/1' })).toMatchObject({
      task: 'classification',
      source: { revision },
    });
    await expect(readModel(NAME, { revision: 'v9' })).rejects.toMatchObject(
      failure('MODEL_NOT_FOUND', /revision "v9"/),
    );
    await expect(readModel(NAME, { revision: '../v9' })).rejects.toMatchObject(
      failure('OPTION_INVALID', /revision/),
    );
  });

  test('all files come from one commit, though the branch moves', async () => {
    hub.intercept = ({ url }) =>
      void (url.endsWith('tokenizer.json') && hub.publish(NAME, tinyModel('roberta-tagger')));
    expectWholeWeights(await readModel(NAME));
  });

  test('a revision that has gone is not taken for missing files', async () => {
    await readModel(NAME);
    rmSync(cached('.no_exist'), { recursive: true });
    hub.intercept = (_, response) => response.writeHead(404, { 'x-error-code': 'RevisionNotFound' }).end();
    await expect(readModel(NAME, { revision: commit })).rejects.toMatchObject({
      code: 'MODEL_NOT_FOUND',
    });
    expect(existsSync(cached('.no_exist'))).toBe(false);
  });

  test.each(['roberta-tagger-sharded', 'roberta-tagger-legacy-bin', 'roberta-classifier-vocab-only'])(
    '%s',
    async (name) => {
      hub.publish('legacy-name', tinyModel(name));
      expect((await readModel('legacy-name')).architecture).toEqual(
        (await readModel(tinyModel(name))).architecture,
      );
    },
  );

  test('an adapter and its base, with one request each once cached', async () => {
    const config = { base_model_name_or_path: 'owner/base', revision: 'v1' };
    hub.publish('owner/base', tinyModel('roberta-encoder'), 'v1');
    hub.publish('owner/adapter', changedModel('roberta-tagger-lora-bin', { 'adapter_config.json': config }));
    await readModel('owner/adapter');
    hub.requests.length = 0;
    expect((await readModel('owner/adapter')).source.name).toBe('owner/adapter');
    expect(hub.requests).toHaveLength(2);
  });

  test('an adapter is added to its base, and not to the merged weights beside it', async () => {
    hub.publish('owner/base', tinyModel('roberta-encoder'));
    const changes = {
      'adapter_config.json': { base_model_name_or_path: 'owner/base' },
      'model.safetensors': readFileSync(join(tinyModel('roberta-tagger'), 'model.safetensors')),
    };
    hub.publish('owner/both', changedModel('roberta-tagger-lora', changes));
    const valuesOf = async (name) => (await readModel(name)).weights.map(readWeight);
    expect(await valuesOf('owner/both')).toEqual(await valuesOf(tinyModel('roberta-tagger-lora')));
  });

  test('a bare encoder fails before its weights are fetched', async () => {
    hub.publish('owner/base', tinyModel('roberta-encoder'));
    await expect(readModel('owner/base')).rejects.toMatchObject(
      failure('MODEL_UNSUPPORTED', /not fine-tuned/),
    );
    expect(hub.storageRequests).toEqual([]);
  });
});

test.each([
  ['HF_TOKEN', () => (process.env.HF_TOKEN = 'hf_test')],
  ['the token file', () => writeFileSync(join(home, 'token'), 'hf_test\n')],
])('%s goes to the hub and not to its storage', async (_, giveToken) => {
  giveToken();
  await readModel(NAME);
  const tokens = (requests) => [...new Set(requests.map(({ headers }) => headers.authorization))];
  expect([tokens(hub.requests), tokens(hub.storageRequests)]).toEqual([['Bearer hf_test'], [undefined]]);
});

test.each([
  ['HF_ENDPOINT', 'mirror'],
  ['HF_TOKEN', 'two words'],
])('a wrong %s is a clear error', async (variable, value) => {
  process.env[variable] = value;
  await expect(readModel(NAME)).rejects.toMatchObject(failure('OPTION_INVALID', variable));
});

test('HF_HUB_DISABLE_IMPLICIT_TOKEN keeps the token back', async () => {
  Object.assign(process.env, { HF_TOKEN: 'hf_test', HF_HUB_DISABLE_IMPLICIT_TOKEN: '1' });
  await readModel(NAME);
  expect(hub.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
});

test.each([
  [
    'hf_test',
    401,
    { 'x-error-message': 'Invalid credentials in Authorization header' },
    /token, which has expired/,
  ],
  ['', 401, { 'x-error-code': 'GatedRepo' }, /gated. Ask for access at .*owner\/tagger and set HF_TOKEN/],
  ['hf_test', 403, { 'x-error-code': 'GatedRepo' }, /gated. .*the account of your token/],
  ['hf_test', 401, { 'x-error-code': 'RepoNotFound' }, /no such model/],
])('with the token %j, %d %j has its own message', async (token, status, headers, message) => {
  process.env.HF_TOKEN = token;
  hub.intercept = (_, response) => response.writeHead(status, headers).end();
  await expect(readModel(NAME)).rejects.toMatchObject(failure('MODEL_NOT_FOUND', message));
});

test.each([
  [{ ratelimit: '"resolvers";r=0;t=200' }, 201_000],
  [{ ratelimit: '"resolvers";r=7;t=200', 'retry-after': 3 }, 3000],
])('a 429 with %j asks for a pause of %d ms', async (headers, pause) => {
  hub.intercept = (_, response) => response.writeHead(429, headers).end();
  const asking = new HubClient(await hubSettings()).request(new URL(hub.url), {
    method: 'HEAD',
    timeout: 10_000,
  });
  await expect(asking).rejects.toMatchObject({ pause });
});

describe('a proxy', () => {
  let proxy;
  beforeEach(async () => {
    proxy = await listen((request, response) => {
      const { method, headers } = request;
      send(request.url, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      ).end();
    });
  });
  afterEach(() => proxy.close());

  test.each(['HTTP_PROXY', 'http_proxy'])('in %s carries every request, with its password', async (name) => {
    process.env[name] = proxy.url.replace('http://', 'ann:p%40ss@');
    expectWholeWeights(await readModel(NAME));
    expect(proxy.requests).toHaveLength(hub.requests.length + hub.storageRequests.length);
    expect(proxy.requests[0].headers['proxy-authorization']).toBe(`Basic ${btoa('ann:p@ss')}`);
  });

  test.each(['NO_PROXY', 'no_proxy'])('is passed by for a host in %s', async (name) => {
    Object.assign(process.env, { HTTP_PROXY: proxy.url, [name]: 'example.org, 127.0.0.1' });
    expectWholeWeights(await readModel(NAME));
    expect(proxy.requests).toEqual([]);
  });

  test.each([
    ['example.org', false],
    ['.example.org', false],
    ['hub.example.org:443', false],
    ['*', false],
    ['ample.org', true],
    ['example.org:8080', true],
    ['localhost,', true],
  ])('with NO_PROXY=%s is used for hub.example.org: %s', (value, used) => {
    Object.assign(process.env, { HTTPS_PROXY: proxy.url, NO_PROXY: value });
    expect(proxyFor(new URL('https://hub.example.org')) !== undefined).toBe(used);
  });

  test.each([
    ['refuses', (socket) => socket.end('HTTP/1.1 407 No\r\n\r\n'), /in HTTPS_PROXY .*HTTP 407/],
    ['is silent', (socket) => socket.resume().on('end', () => socket.end()), /no answer for 0.2 s/],
  ])('in HTTPS_PROXY is asked for a tunnel, and named if it %s', async (_, answer, message) => {
    const asked = new Set();
    proxy.server.on(
      'connect',
      ({ url }, socket) => (asked.add(url), answer(socket.on('error', () => undefined))),
    );
    const endpoint = hub.url.replace('http:', 'https:');
    Object.assign(process.env, { https_proxy: proxy.url, HF_ENDPOINT: endpoint, HF_HUB_ETAG_TIMEOUT: '0.2' });
    await expect(readModel(NAME)).rejects.toMatchObject(failure('DOWNLOAD_FAILED', message));
    expect([...asked]).toEqual([new URL(endpoint).host]);
  });

  test('that is not an HTTP address is a clear error', async () => {
    process.env.HTTP_PROXY = 'socks5://127.0.0.1:1080';
    await expect(readModel(NAME)).rejects.toMatchObject(failure('OPTION_INVALID', /HTTP_PROXY/));
  });
});

describe('a download', () => {
  test('does not report each of its chunks', async () => {
    hub.transfers.push(async (_, response, bytes) => {
      for (let at = 0; at < bytes.length; at += 200) {
        response.write(bytes.subarray(at, at + 200));
        await new Promise(setImmediate);
      }
      response.end();
    });
    const reports = [];
    await readModel(NAME, {
      onProgress: ({ file, done }) => file === 'model.safetensors' && reports.push(done),
    });
    expect(reports.length).toBeLessThan(weights.length / 200 / 10);
    expect(reports.at(-1)).toBe(weights.length);
  });

  const damaged = (request, response, bytes) =>
    sendRange(request, response, Buffer.from(bytes).fill(7, 9000, 9100));

  test('resumes after a break, and reports each byte once', async () => {
    hub.transfers.push(partial(5000, hangUp));
    const reports = [];
    expectWholeWeights(await readModel(NAME, { onProgress: (progress) => reports.push(progress) }));
    expect(ranges()).toEqual([undefined, 'bytes=5000-']);
    expect(reports.at(-1)).toMatchObject({
      stage: 'download',
      file: 'model.safetensors',
      done: weights.length,
      total: weights.length,
    });
  });

  test('resumes after a stall', async () => {
    process.env.HF_HUB_DOWNLOAD_TIMEOUT = '0.5';
    hub.transfers.push(partial(5000));
    expectWholeWeights(await readModel(NAME));
    expect(ranges().at(-1)).toBe('bytes=5000-');
  });

  test('outlasts many breaks while it advances', async () => {
    const aLittle = (request, response, bytes) => {
      const start = Number(/\d+/.exec(request.headers.range ?? '0'));
      response.writeHead(206, { 'content-range': `bytes ${start}-${start + 999}/${bytes.length}` });
      response.end(bytes.subarray(start, start + 1000));
    };
    hub.transfers.push(...Array(8).fill(aLittle));
    expectWholeWeights(await readModel(NAME));
    expect(ranges().at(-1)).toBe('bytes=8000-');
  });

  test.each([
    ['a busy server', [(_, response) => response.writeHead(429).end()]],
    ['a server that ignores ranges', [partial(5000, hangUp), (_, response, bytes) => response.end(bytes)]],
    [
      'a wrong range',
      [
        partial(5000, hangUp),
        (_, response, bytes) => sendRange({ headers: { range: 'bytes=9-' } }, response, bytes),
      ],
    ],
    ['too many bytes', [(_, response, bytes) => response.end(Buffer.concat([bytes, bytes]))]],
    ['a wrong checksum', [damaged]],
  ])('recovers from %s', async (_, transfers) => {
    hub.transfers.push(...transfers);
    expectWholeWeights(await readModel(NAME));
  });

  test('gives up on a checksum that stays wrong, and leaves no blob', async () => {
    hub.transfers.push(...Array(20).fill(damaged));
    await expect(readModel(NAME)).rejects.toMatchObject(
      failure('DOWNLOAD_FAILED', /model.safetensors.*checksum/),
    );
    expect(weightBlobs()).toEqual([]);
  });

  test('fails clearly when the hub is down and nothing is cached', async () => {
    hub.close();
    await expect(readModel(NAME)).rejects.toMatchObject(
      failure('DOWNLOAD_FAILED', /ECONNREFUSED.*give a folder/),
    );
  });

  test.each([
    ['receiving', (stop) => partial(5000, stop)],
    ['waiting for an answer', (stop) => stop],
    ['pausing', (stop) => (_, response) => response.writeHead(429, { 'retry-after': 50 }).end(stop)],
  ])('stops on a signal while %s, and leaves no blob', async (_, transfer) => {
    const controller = new AbortController();
    hub.transfers.push(transfer(() => setTimeout(() => controller.abort(), 50)));
    const started = performance.now();
    await expect(readModel(NAME, { signal: controller.signal })).rejects.toMatchObject({
      code: 'ABORTED',
    });
    expect(performance.now() - started).toBeLessThan(15_000);
    expect(weightBlobs()).toEqual([]);
  });
});
