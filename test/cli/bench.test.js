import { acclimate, failure, workspace } from './run.js';

const TINY = ['bench', '--size', 'tiny', '--device', 'cpu', '--threads', '1', '--quiet'];

let result;
beforeAll(async () => {
  const run = await acclimate([...TINY, '--json']);
  expect(run).toMatchObject({ status: 0, stderr: '' });
  result = JSON.parse(run.stdout);
});

const against = (baseline) => workspace({ 'base.json': baseline }).run(...TINY, '--baseline', 'base.json');

/** The first run, as if it had been so many times as fast. */
function scaled(factor) {
  const cases = result.cases.map(({ name, tokensPerSecond: { median, low, high } }) => ({
    name,
    tokensPerSecond: { median: factor * median, low: factor * low, high: factor * high },
  }));
  return JSON.stringify({ ...result, cases });
}

test('checks and times each kind of work, and names the machine', () => {
  expect(result).toMatchObject({
    setting: { size: 'tiny', device: 'cpu', threads: 1 },
    versions: { node: process.versions.node, torch: expect.stringMatching(/^2\./) },
  });
  expect(result.checks.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['logits, fp32', 'gradient, fp32']),
  );
  expect(result.cases.map(({ name }) => name)).toEqual([
    ...Object.keys(result.limitGflops).map((precision) => `predict, ${precision}`),
    'train 1100 tokens, fp32',
    'train 4096 tokens, fp32',
  ]);
  for (const { tokensPerSecond, shareOfLimit } of result.cases) {
    expect(tokensPerSecond.samples).toBeGreaterThanOrEqual(3);
    expect(shareOfLimit).toBeGreaterThan(0);
    expect(shareOfLimit).toBeLessThanOrEqual(1);
  }
  expect(result.cases.at(-1).crfShare).toBeGreaterThan(0);
});

test('passes against a far slower baseline, and fails against a far faster one', async () => {
  const stdout = expect.stringMatching(/of baseline\npredict, fp32 +[\d,]+ +[\d,]+ to /);
  expect(await against(scaled(1e-6))).toMatchObject({ status: 0, stdout, stderr: '' });
  const stderr = expect.stringContaining('regression: "predict, fp32" ran at');
  expect(await against(scaled(1e6))).toMatchObject({ status: 1, stdout, stderr });
});

test('refuses a baseline that is missing, no result, or of other hardware', async () => {
  const missing = await workspace().run(...TINY, '--baseline', 'none.json');
  const other = JSON.stringify({ ...result, setting: { ...result.setting, hardware: 'abacus' } });
  const runs = [missing, await against('private words'), await against('{}'), await against(other)];
  for (const run of runs) expect(run).toMatchObject(failure('OPTION_INVALID'));
  expect(runs[0].stderr).toMatch(/none\.json: Could not read/);
  expect(runs[1].stderr).not.toContain('private');
  expect(runs[3].stderr).toContain('hardware was "abacus"');
});

test.each([
  ['--size', 'huge'],
  ['--threads', '0'],
])('refuses %s %s', async (...flag) => {
  expect(await acclimate(['bench', ...flag])).toMatchObject(failure('OPTION_INVALID'));
});
