import { execFile, execFileSync } from 'node:child_process';
import {
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { openCheckpoint } from '../../dist/checkpoint/index.js';
import { tinyModel } from '../support/models.js';
import { sendRange, startHub } from './mock-hub.js';
import { changedModel, failure, scratch } from './support.js';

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
    ([name]) => !/^(HF_|HUGGING|TRANSFORMERS_)/.test(name),
  );
  process.env = { ...Object.fromEntries(unrelated), HF_ENDPOINT: hub.url, HF_HOME: home };
});

afterEach(() => {
  hub.close();
  process.env = outerEnvironment;
});

describe('the cache', () => {
  test('has the standard layout, which huggingface_hub reads', async () => {
    const checkpoint = await openCheckpoint(NAME);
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
    await openCheckpoint(NAME);
    expect(readdirSync(join(home, below))).toEqual(['models--owner--tagger']);
  });

  test('opens a model with one request, or with none at a commit', async () => {
    await openCheckpoint(NAME);
    hub.requests.length = 0;
    await openCheckpoint(NAME);
    await openCheckpoint(NAME, { revision: commit });
    expect(hub.requests.map(({ method }) => method)).toEqual(['HEAD']);
  });

  test('serves HF_HUB_OFFLINE with no request', async () => {
    await openCheckpoint(NAME);
    hub.requests.length = 0;
    process.env.HF_HUB_OFFLINE = '1';
    expectWholeWeights(await openCheckpoint(NAME));
    await expect(openCheckpoint('owner/other')).rejects.toMatchObject(
      failure('MODEL_NOT_FOUND', /HF_HUB_OFFLINE/),
    );
    expect(hub.requests).toEqual([]);
  });

  test.each([
    ['down', () => hub.close()],
    ['failing', () => (hub.intercept = (_, response) => response.writeHead(503).end())],
    ['silent', () => (hub.intercept = () => true)],
  ])('stands in for a hub that is %s', async (_, breakHub) => {
    await openCheckpoint(NAME);
    breakHub();
    process.env.HF_HUB_ETAG_TIMEOUT = '0.2';
    expectWholeWeights(await openCheckpoint(NAME));
  });

  test('follows a new commit, and shares its unchanged files', async () => {
    await openCheckpoint(NAME);
    const next = hub.publish(NAME, changedModel('bert-tagger', { 'config.json': { hidden_act: 'relu' } }));
    expect((await openCheckpoint(NAME)).architecture.activation).toBe('relu');
    expect(readFileSync(cached('refs', 'main'), 'utf8')).toBe(next);
    expect(hub.storageRequests).toHaveLength(1);
  });

  test('keeps the old commit when an update fails', async () => {
    await openCheckpoint(NAME);
    hub.publish(NAME, tinyModel('roberta-tagger'));
    hub.transfers.push((_, response) => response.writeHead(403).end());
    await expect(openCheckpoint(NAME)).rejects.toMatchObject(failure('DOWNLOAD_FAILED', /HTTP 403/));
    hub.close();
    expectWholeWeights(await openCheckpoint(NAME));
  });

  test('replaces a cut-off file once it is deleted, and clears abandoned downloads', async () => {
    await openCheckpoint(NAME);
    const file = cached('snapshots', commit, 'model.safetensors');
    truncateSync(file, 9000);
    await expect(openCheckpoint(NAME)).rejects.toMatchObject({ code: 'MODEL_CORRUPT', file });
    rmSync(file);
    const abandoned = cached('blobs', `a.${'0'.repeat(36)}.incomplete`);
    writeFileSync(abandoned, '');
    utimesSync(abandoned, 0, 0);
    expectWholeWeights(await openCheckpoint(NAME));
    expect(existsSync(abandoned)).toBe(false);
  });

  test('that cannot be written is a clear error', async () => {
    writeFileSync(join(home, 'hub'), '');
    await expect(openCheckpoint(NAME)).rejects.toMatchObject(failure('WRITE_FAILED', /HF_HUB_CACHE/));
  });

  test('is safe for two processes at once, which then exit', async () => {
    const waiting = [];
    const meet = (...transfer) =>
      waiting.push(transfer) === 2 && waiting.forEach((each) => sendRange(...each));
    hub.transfers.push(meet, meet);
    const module = new URL('../../dist/checkpoint/index.js', import.meta.url);
    const script = `import('${module}').then(({ openCheckpoint }) => openCheckpoint('${NAME}'))`;
    await Promise.all(
      [1, 2].map(() => promisify(execFile)(process.execPath, ['-e', script], { env: process.env })),
    );
    expect(weightBlobs()).toHaveLength(1);
    expectWholeWeights(await openCheckpoint(NAME));
  });
});

describe('names and revisions', () => {
  test.each([
    './typo',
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
    await expect(openCheckpoint(name)).rejects.toMatchObject(failure('MODEL_NOT_FOUND', /Check the path/));
    expect(hub.requests).toEqual([]);
  });

  test('an unknown model leaves nothing behind', async () => {
    await expect(openCheckpoint('owner/typo')).rejects.toMatchObject(
      failure('MODEL_NOT_FOUND', /owner\/typo.*HF_TOKEN/),
    );
    expect(readdirSync(home)).toEqual([]);
  });

  test('a revision chooses the version', async () => {
    const revision = hub.publish(NAME, tinyModel('bert-classifier'), 'refs/pr/1');
    expect(await openCheckpoint(NAME, { revision: 'refs/pr/1' })).toMatchObject({
      task: 'classification',
      source: { revision },
    });
    await expect(openCheckpoint(NAME, { revision: 'v9' })).rejects.toMatchObject(
      failure('MODEL_NOT_FOUND', /revision "v9"/),
    );
    await expect(openCheckpoint(NAME, { revision: '../v9' })).rejects.toMatchObject(
      failure('OPTION_INVALID', /revision/),
    );
  });

  test('all files come from one commit, though the branch moves', async () => {
    hub.intercept = ({ url }) =>
      void (url.endsWith('tokenizer.json') && hub.publish(NAME, tinyModel('roberta-tagger')));
    expectWholeWeights(await openCheckpoint(NAME));
  });

  test('a revision that has gone is not taken for missing files', async () => {
    await openCheckpoint(NAME);
    rmSync(cached('.no_exist'), { recursive: true });
    hub.intercept = (_, response) => response.writeHead(404, { 'x-error-code': 'RevisionNotFound' }).end();
    await expect(openCheckpoint(NAME, { revision: commit })).rejects.toMatchObject({
      code: 'MODEL_NOT_FOUND',
    });
    expect(existsSync(cached('.no_exist'))).toBe(false);
  });

  test.each(['roberta-tagger-sharded', 'roberta-tagger-legacy-bin', 'roberta-classifier-vocab-only'])(
    '%s',
    async (name) => {
      hub.publish('legacy-name', tinyModel(name));
      expect((await openCheckpoint('legacy-name')).architecture).toEqual(
        (await openCheckpoint(tinyModel(name))).architecture,
      );
    },
  );

  test('an adapter and its base, with one request each once cached', async () => {
    const config = { base_model_name_or_path: 'owner/base', revision: 'v1' };
    hub.publish('owner/base', tinyModel('roberta-encoder'), 'v1');
    hub.publish('owner/adapter', changedModel('roberta-tagger-lora-bin', { 'adapter_config.json': config }));
    await openCheckpoint('owner/adapter');
    hub.requests.length = 0;
    expect((await openCheckpoint('owner/adapter')).source.name).toBe('owner/adapter');
    expect(hub.requests).toHaveLength(2);
  });

  test('a bare encoder fails before its weights are fetched', async () => {
    hub.publish('owner/base', tinyModel('roberta-encoder'));
    await expect(openCheckpoint('owner/base')).rejects.toMatchObject(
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
  await openCheckpoint(NAME);
  const tokens = (requests) => [...new Set(requests.map(({ headers }) => headers.authorization))];
  expect([tokens(hub.requests), tokens(hub.storageRequests)]).toEqual([['Bearer hf_test'], [undefined]]);
});

test.each([
  ['HF_ENDPOINT', 'mirror'],
  ['HF_TOKEN', 'two words'],
])('a wrong %s is a clear error', async (variable, value) => {
  process.env[variable] = value;
  await expect(openCheckpoint(NAME)).rejects.toMatchObject(failure('OPTION_INVALID', variable));
});

describe('a download', () => {
  const damaged = (request, response, bytes) =>
    sendRange(request, response, Buffer.from(bytes).fill(7, 9000, 9100));

  test('resumes after a break, and reports each byte once', async () => {
    hub.transfers.push(partial(5000, hangUp));
    const reports = [];
    expectWholeWeights(await openCheckpoint(NAME, { onProgress: (progress) => reports.push(progress) }));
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
    expectWholeWeights(await openCheckpoint(NAME));
    expect(ranges().at(-1)).toBe('bytes=5000-');
  });

  test('outlasts many breaks while it advances', async () => {
    const aLittle = (request, response, bytes) => {
      const start = Number(/\d+/.exec(request.headers.range ?? '0'));
      response.writeHead(206, { 'content-range': `bytes ${start}-${start + 999}/${bytes.length}` });
      response.end(bytes.subarray(start, start + 1000));
    };
    hub.transfers.push(...Array(8).fill(aLittle));
    expectWholeWeights(await openCheckpoint(NAME));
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
    expectWholeWeights(await openCheckpoint(NAME));
  });

  test('gives up on a checksum that stays wrong, and leaves no blob', async () => {
    hub.transfers.push(...Array(20).fill(damaged));
    await expect(openCheckpoint(NAME)).rejects.toMatchObject(
      failure('DOWNLOAD_FAILED', /model.safetensors.*checksum/),
    );
    expect(weightBlobs()).toEqual([]);
  });

  test('fails clearly when the hub is down and nothing is cached', async () => {
    hub.close();
    await expect(openCheckpoint(NAME)).rejects.toMatchObject(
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
    await expect(openCheckpoint(NAME, { signal: controller.signal })).rejects.toMatchObject({
      code: 'ABORTED',
    });
    expect(performance.now() - started).toBeLessThan(15_000);
    expect(weightBlobs()).toEqual([]);
  });
});
