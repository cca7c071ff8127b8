import { failure, jsonLines, workspace } from './run.js';

const text = 'Ann met Bob in Rome';
const span = (start, end, label) => ({ start, end, label });
const tagged = (...spans) => jsonLines([{ id: 1, text, spans }]);
const classified = (...labels) => jsonLines(labels.map((label, id) => ({ id, text, label })));
const HOSTILE = 'A\u001b[2J\u009b\u202e';

const { run } = workspace({
  'gold.jsonl': tagged(span(0, 3, 'PER'), span(8, 11, 'PER'), span(15, 19, 'PLACE')),
  'found.jsonl': tagged(span(0, 3, 'PER'), span(15, 19, 'LOC')),
  'polar.jsonl': classified('1', '-1', '-1', '0'),
  'named.jsonl': classified('yes', 'no', 'yes', 'no'),
  'hostile.jsonl': tagged(span(0, 3, HOSTILE)),
  'broken.jsonl': `${tagged()}{"text": \n`,
});

async function metrics(...args) {
  const { status, stdout } = await run('score', ...args, '--json');
  expect(status).toBe(0);
  return JSON.parse(stdout);
}

test('prints a table, with warnings on standard error', async () => {
  const { status, stdout, stderr } = await run('score', 'found.jsonl', 'gold.jsonl');
  expect(status).toBe(0);
  expect(stdout).toMatch(/^PER +100\.0% +50\.0% +66\.7% +2 +1 +1$/m);
  expect(stdout).toMatch(/^PLACE +- +0\.0% +0\.0% +1 +0 +0$/m);
  expect(stdout).toMatch(/^LOC +0\.0% +- +0\.0% +0 +1 +0$/m);
  expect(stdout).toMatch(/^all spans +50\.0% +33\.3% +40\.0%$/m);
  expect(stderr).toMatch(/^acclimate: warning: .*"PLACE"/);
});

test('--label-map and --ignore reach the scorer', async () => {
  const files = ['found.jsonl', 'gold.jsonl'];
  expect(await metrics(...files, '--label-map', 'PLACE=LOC')).toMatchObject({ precision: 1, recall: 2 / 3 });
  expect(await metrics(...files, '--ignore', 'PLACE', 'LOC')).toMatchObject({ precision: 1, recall: 0.5 });
});

test.each([
  [['--label-map', '1=yes', '-1=no']],
  [['--label-map', '-1=no', '1=yes']],
  [['--label-map', '1=yes', '--label-map', '-1=no']],
])('-1 is a label in %j', async (flags) => {
  const result = await metrics('named.jsonl', 'polar.jsonl', ...flags, '--ignore', '0', '--positive', 'no');
  expect(result).toMatchObject({ positive: 'no', precision: 1, recall: 0.5 });
});

test('-1 is a label for --positive and --ignore', async () => {
  expect(await metrics('polar.jsonl', 'polar.jsonl', '--positive', '-1')).toMatchObject({ positive: '-1' });
  const { byLabel } = await metrics('polar.jsonl', 'polar.jsonl', '--ignore', '0', '-1');
  expect(Object.keys(byLabel)).toEqual(['1']);
});

test('control characters are escaped in tables, warnings, errors and JSON', async () => {
  const results = [
    await run('score', 'found.jsonl', 'hostile.jsonl'),
    await run('score', 'found.jsonl', 'hostile.jsonl', '--json'),
    await run('score', 'found.jsonl', `${HOSTILE}.jsonl`),
    await run('score', `--${HOSTILE}`),
  ];
  for (const { stdout, stderr } of results) {
    expect(stdout + stderr).toContain('A\\u001b[2J\\u009b\\u202e');
    expect(stdout + stderr).toMatch(/^[ -~\n]*$/);
  }
  expect(Object.keys(JSON.parse(results[1].stdout).byLabel)).toContain(HOSTILE);
});

test('bad input is a failure that names its place, and a bad option is a wrong call', async () => {
  expect(await run('score', 'found.jsonl', 'absent.jsonl')).toMatchObject(failure('INPUT_NOT_FOUND'));
  const broken = await run('score', 'found.jsonl', 'broken.jsonl');
  expect(broken).toMatchObject(failure('INPUT_INVALID'));
  expect(broken.stderr).toContain('broken.jsonl:2: ');
  const wrong = await run('score', 'found.jsonl', 'gold.jsonl', '--input-format', 'docx');
  expect(wrong).toMatchObject(failure('OPTION_INVALID'));
});
