// Whole runs on the emulated GPU, whose steps report as late as they may.
import { fileURLToPath } from 'node:url';
import { loadAddon } from '../../dist/engine/addon.js';
import { defineMethod, fit, softLabelTerm } from '../../dist/experimental.js';
import { adapt } from '../api/support.js';
import { expectResumable } from '../resume/support.js';
import { tagged, textsOf } from '../support/toy.js';

// No option asks for the emulation, so it is added to each call to the engine.
const addon = await loadAddon();
const commands = { ...addon };
function emulate(emulation) {
  for (const name of Object.keys(commands).filter((each) => !['cancel', 'abandon'].includes(each)))
    addon[name] = (given, job) => commands[name](given, { ...job, emulate: emulation });
}
afterEach(() => Object.assign(addon, commands));

const options = {
  model: fileURLToPath(new URL('../fixtures/v1/tagger', import.meta.url)),
  data: textsOf(tagged(25, 1)),
  device: 'cpu',
};
// The last batch of an epoch has one sentence.
const FIT = { epochs: 3, batchSize: 12, learningRate: 2e-3, trainingPrecision: 'fp32' };
const ptst = { name: 'ptst', ...FIT, temperature: 3, threshold: 0.3 };

test("each epoch's loss is its own steps', weighted by their sentences", async () => {
  const onCpu = (await adapt({ ...options, method: ptst })).report;
  emulate({});
  const { epochs, warnings } = (await adapt({ ...options, method: ptst })).report;
  expect(Math.abs(onCpu.epochs[0].loss - onCpu.epochs[1].loss)).toBeGreaterThan(0.01);
  expect(epochs.map(({ loss }) => loss)).toEqual(onCpu.epochs.map(({ loss }) => expect.closeTo(loss, 4)));
  expect(warnings).toEqual(onCpu.warnings);
});

test('a last step whose loss is not finite is an error', async () => {
  const method = defineMethod({
    name: 'poisoned',
    tasks: ['tagging'],
    defaults: FIT,
    async fit(run, settings) {
      const term = await softLabelTerm(run, await run.sourceOutputs());
      return fit(run, settings, {
        terms: ({ index, count }) => [{ ...term, weight: index < count - 1 ? 1 : NaN }],
      });
    },
  });
  emulate({});
  await expect(adapt({ ...options, method })).rejects.toMatchObject({ code: 'NOT_FINITE' });
});

test('a micro-batch that had to shrink is reported', async () => {
  // Holds the queries, keys and values of the smallest bucket.
  emulate({ largestBuffer: 64 * 3 * 16 * 4 });
  const { report } = await adapt({ ...options, method: ptst });
  expect(report.warnings).toContainEqual(
    expect.stringMatching(/microBatchTokens was lowered as far as \d\d\b/),
  );
});

test.each([
  ['bf16', 80],
  ['fp16, with its loss scale', 75],
])('a run in %s resumes to the same bytes', async (_, capability) => {
  emulate({ capability });
  const method = { name: 'teacher-student', ...FIT, trainingPrecision: null, threshold: 0.5 };
  await expectResumable(adapt, { ...options, method }, 2);
});
