// Where a run keeps its corpus must change no byte of its result.
import { mkdirSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { EngineScope } from '../../dist/engine/index.js';
import { EvenSample } from '../../dist/workspace/quotes.js';
import { acclimate, failure as failed, jsonLines, workspace } from '../cli/run.js';
import { range } from '../support/engine.js';
import { tinyModel } from '../support/models.js';
import { classified, tagged, textsOf } from '../support/toy.js';
import { adapt, failure, savedBytes, scratch, untimed } from './support.js';

const FIT = { epochs: 2, batchSize: 64, learningRate: 1e-3 };
const tagger = { model: tinyModel('roberta-tagger'), data: textsOf(tagged(600, 1, { clauses: 3 })) };
const RUNS = {
  ptst: { ...tagger, method: { name: 'ptst', ...FIT, frozenLayers: 2 } },
  'teacher-student': {
    ...tagger,
    method: { name: 'teacher-student', ...FIT, threshold: 0.3 },
    dev: tagged(9, 2),
  },
  prototypes: {
    model: tinyModel('roberta-classifier'),
    data: textsOf(classified(300)),
    method: { name: 'prototypes', ...FIT },
  },
};
const MB = 2 ** 20;

async function outcomeOf(options) {
  const { model, report } = await adapt(options);
  const { spilledBytes, ...rest } = untimed(report);
  return { spilledBytes, result: [rest, await savedBytes(model)] };
}

test.each(Object.keys(RUNS))('%s gives the same bytes with everything on disk', async (name) => {
  const [kept, spilled] = [await outcomeOf(RUNS[name]), await outcomeOf({ ...RUNS[name], memory: 0 })];
  expect(kept.spilledBytes).toBeUndefined();
  expect(spilled.spilledBytes).toBeGreaterThan(0);
  expect(spilled.result).toEqual(kept.result);
});

test('features give way to tables on a small disk, and are computed again', async () => {
  const roomy = await outcomeOf({ ...RUNS.ptst, memory: '1MB' });
  expect(roomy.spilledBytes).toBeGreaterThan(2 * MB);
  expect(await outcomeOf({ ...RUNS.ptst, memory: '1MB', disk: '2 MiB' })).toEqual({
    ...roomy,
    spilledBytes: 2 * MB,
  });
  const small = { ...RUNS.ptst.method, cacheMegabytes: 0.1 };
  expect((await outcomeOf({ ...RUNS.ptst, method: small })).spilledBytes).toBeGreaterThan(MB);
  expect((await outcomeOf({ ...RUNS.ptst, method: small, disk: 0 })).spilledBytes).toBeUndefined();
});

test('a corpus that fits in neither budget is refused', async () => {
  await expect(adapt({ ...RUNS.ptst, memory: '1MB', disk: 0 })).rejects.toMatchObject(
    failure('LIMIT_EXCEEDED', /budgets/),
  );
});

test.each([512, '512', 'lots', '-1GB', '1,5GB', -1, NaN, null, ''])(
  'the size %j is refused',
  async (memory) => {
    await expect(adapt({ ...RUNS.ptst, memory })).rejects.toMatchObject(failure('OPTION_INVALID', /"512MB"/));
  },
);

test.each(['2G', '2gb', '1.5 GiB', 2 ** 31, Infinity])('the size %j is taken', async (size) => {
  const { report } = await adapt({ ...RUNS.ptst, data: ['Ann met June.'], memory: size, disk: size });
  expect(report.spilledBytes).toBeUndefined();
});

(process.platform === 'linux' ? test : test.skip)(
  'the scratch file has no name, is private and encrypted, and is closed at the end',
  async () => {
    const folder = scratch();
    const open = () =>
      readdirSync('/proc/self/fd').flatMap((name) => {
        const path = join('/proc/self/fd', name);
        const found = statSync(path, { throwIfNoEntry: false });
        return found && readlinkSync(path).startsWith(folder)
          ? [{ path, nlink: found.nlink, mode: found.mode & 0o777 }]
          : [];
      });
    const spill = () =>
      EngineScope.run({}, async (scope) => {
        const store = await scope.make('createStore', {
          tableBytes: 0,
          diskBytes: MB,
          strict: true,
          folder,
        });
        const corpus = await scope.make('createCorpus', { store });
        const sequences = {
          tokens: new Int32Array(5000).fill(77),
          tokenCounts: Int32Array.of(5000),
          unitRows: Int32Array.of(0),
          unitCounts: Int32Array.of(1),
          continues: Uint8Array.of(0),
        };
        await scope.call('extendCorpus', { corpus, sequences });
        expect([open(), readdirSync(folder)]).toMatchObject([[{ nlink: 0, mode: 0o600 }], []]);
        return readFileSync(open()[0].path, 'hex').match(/.{32}/g);
      });
    // In the clear, or under one key stream or one key, the same tokens would give the same blocks.
    const blocks = [...(await spill()), ...(await spill())];
    expect(blocks.length).toBeGreaterThan(2500);
    expect(new Set(blocks).size).toBe(blocks.length);
    expect(open()).toEqual([]);
  },
);

test('a scratch folder that cannot be used is an error only where memory is limited', async () => {
  const { folder } = workspace({ 'data.jsonl': jsonLines(tagger.data.map((text) => ({ text }))) });
  const run = (...flags) =>
    acclimate(
      [
        'adapt',
        tagger.model,
        'data.jsonl',
        '--method',
        'ptst',
        '--set',
        'epochs=1',
        '--threads',
        '1',
        ...flags,
      ],
      {
        cwd: folder,
        env: { TMPDIR: join(folder, 'scratch') },
      },
    );
  const refused = await run('-o', 'a', '--memory', '0');
  expect(refused).toMatchObject(failed('WRITE_FAILED'));
  expect(refused.stderr).toContain('TMPDIR');
  expect(await run('-o', 'b', '--set', 'cacheMegabytes=0.1')).toMatchObject({ status: 0 });
  mkdirSync(join(folder, 'scratch'));
  expect(await run('-o', 'c', '--memory', '0')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/spilled +\d+ MB/),
  });
  expect(
    readFileSync(join(folder, 'c', 'model.safetensors')).equals(
      readFileSync(join(folder, 'b', 'model.safetensors')),
    ),
  ).toBe(true);
});

test("the report's sample of a large corpus is small, and evenly spaced", () => {
  const sample = new EvenSample();
  for (const id of range(100_000)) sample.add({ id, text: 'x'.repeat(99) });
  expect(sample.documents.map(({ id }) => id)).toEqual(range(3125).map((index) => 32 * index));
});
