// An install that cannot build the addon, or is told not to, still succeeds.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { failure } from '../cli/run.js';
import { command, expectToAdapt, install, pack, run, scratch, succeed } from './support.js';

let app;
beforeAll(() => {
  app = install(pack(), { ACCLIMATE_SKIP_BUILD: '1' });
  writeFileSync(join(app, 'gold.jsonl'), '{"text": "Rain", "label": "wet"}\n');
  writeFileSync(join(app, 'cut.whl'), 'PK\x03\x04');
  mkdirSync(join(app, 'empty'));
});

function refusal() {
  const result = run(app, command('predict', 'model', 'gold.jsonl'));
  expect(result).toMatchObject(failure('ADDON_UNAVAILABLE'));
  return result.stderr;
}

test('after ACCLIMATE_SKIP_BUILD=1, scoring works, and the rest says why it does not', () => {
  const printed = succeed(app, command('score', 'gold.jsonl', 'gold.jsonl', '--json'));
  expect(JSON.parse(printed)).toMatchObject({ accuracy: 1 });
  expect(refusal()).toMatch(/ACCLIMATE_SKIP_BUILD was set/);
});

test.each([
  ['no compiler', { CXX: 'no-such-compiler' }, /Found no C\+\+ compiler/],
  [
    'no index and an empty cache',
    { PIP_CONFIG_FILE: '/dev/null', PIP_FIND_LINKS: '', PIP_NO_INDEX: '1', ACCLIMATE_LIBTORCH: '' },
    /Could not fetch torch/,
  ],
  ['a folder that is no libtorch', { ACCLIMATE_LIBTORCH: 'empty' }, /my app.empty has no share/],
  ['a cut wheel', { ACCLIMATE_LIBTORCH: 'cut.whl' }, /my app.cut\.whl/],
])('with %s, the install step succeeds and the error gives the reason', (_, env, reason) => {
  succeed(app, ['npm', 'rebuild', 'acclimate'], { ACCLIMATE_CACHE: scratch(), ...env });
  expect(refusal()).toMatch(reason);
});

test('the command that the error names builds the addon', () => {
  const [, remedy] = refusal().match(/Build it with: (.+)/);
  succeed(app, ['sh', '-c', remedy]);
  expectToAdapt(app);
});
