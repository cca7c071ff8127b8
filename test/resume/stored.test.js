// What earlier releases stored must still open. test/fixtures/make.js made these folders.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { adapt, load, newFolder, readJson, sweep, weightsIn } from '../api/support.js';
import { workspace } from '../cli/run.js';
import { differing } from '../support/numbers.js';
import { checkpointOf, runFor, stopped } from './support.js';

const fixtures = fileURLToPath(new URL('../fixtures', import.meta.url));
const versions = readdirSync(fixtures).filter((name) => /^v\d+$/.test(name));

/** Scores may round differently on another processor. */
const roughly = (value) =>
  JSON.parse(JSON.stringify(value), (_, each) => (typeof each === 'number' ? expect.closeTo(each, 4) : each));

describe.each(versions)('%s', (version) => {
  const stored = (...path) => join(fixtures, version, ...path);
  const { run, stepsLeft, predictions } = readJson(stored('expected.json'));

  test.each(Object.entries(predictions))('its %s predicts as it did', async (name, { inputs, outputs }) => {
    const model = await load(stored(name), { device: 'cpu' });
    expect(await model.predict(inputs)).toEqual(roughly(outputs));
  });

  test("its predict's checkpoint resumes, and ends at the rows of the unbroken run", async () => {
    const { folder, run: command } = workspace();
    cpSync(stored('predictions.log'), join(checkpointOf(join(folder, 'resumed.jsonl')), 'predictions.log'));
    const rowsIn = async (name) => {
      const ended = await command(
        'predict',
        stored('tagger'),
        stored('predicted.jsonl'),
        '-o',
        name,
        '--resume',
      );
      expect(ended).toMatchObject({ status: 0, stderr: '' });
      return readFileSync(join(folder, name), 'utf8')
        .trim()
        .split('\n')
        .map((row) => JSON.parse(row));
    };
    expect(await rowsIn('resumed.jsonl')).toEqual(roughly(await rowsIn('whole.jsonl')));
  });

  test("its sweep's runs are found, and a new one has the settings of those", async () => {
    const output = newFolder();
    cpSync(stored('sweep'), output, { recursive: true });
    const call = { ...readJson(stored('sweep-call.json')), model: stored('tagger'), output };
    const { reused, trials } = await sweep({ ...call, grid: { epochs: [1, 2, 3] } });
    const { settings } = trials[0].reports[0];
    expect([reused, trials[2].reports[0].settings]).toMatchObject([
      2,
      { guard: false, ...settings, epochs: 3 },
    ]);
  });

  test('its checkpoint resumes, and ends at the model of the unbroken run', async () => {
    const output = newFolder();
    cpSync(stored('checkpoint'), checkpointOf(output), { recursive: true });
    const { taken } = await runFor(Infinity, adapt, {
      ...run,
      model: stored('tagger'),
      output,
      resume: true,
    });
    expect(taken).toBe(stepsLeft);
    for (const member of ['members/0', 'members/1']) {
      const weights = await weightsIn(join(output, member));
      expect(differing(weights, await weightsIn(stored('ensemble', member)), 1e-5)).toEqual([]);
    }
  });
});

test('the formats that this release writes have a fixture', async () => {
  const versionsIn = (model, checkpoint) => [
    readJson(model, 'acclimate.json').formatVersion,
    readJson(checkpoint, 'run.json').formatVersion,
  ];
  const options = { model: join(fixtures, 'v1', 'tagger'), data: ['Ann met June.'], method: 'ptst' };
  const output = newFolder();
  await adapt({ ...options, output });
  expect(
    versions.map((name) => versionsIn(join(fixtures, name, 'tagger'), join(fixtures, name, 'checkpoint'))),
  ).toContainEqual(versionsIn(output, checkpointOf(await stopped(1, adapt, options))));
});
