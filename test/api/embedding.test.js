// The library inside a program of the user's. test/api/programs.js has the programs.
import { fileURLToPath } from 'node:url';
import { acclimate } from '../cli/run.js';
import { tinyModel } from '../support/models.js';

const main = fileURLToPath(new URL('programs.js', import.meta.url));

test.each([
  ['exits by itself, with a model that was never disposed of', 'forget', 0, 'adapted\n'],
  ['exits by itself after a failure and a stop', 'fail', 0, 'MODEL_NOT_FOUND\nNOTHING_TO_LEARN\nABORTED\n'],
  ['may call process.exit() during training', 'exit', 7, ''],
  ['may terminate a worker during training, and go on', 'terminate', 0, 'terminated\npredicted\n'],
  ['has its predictions and timers served during adapt()', 'serve', 0, 'predicted\ntimer\nABORTED\n'],
])('a program %s', async (_, program, status, stdout) => {
  expect(await acclimate([program, tinyModel('bert-tagger')], { main })).toEqual({
    status,
    signal: null,
    stdout,
    stderr: '',
  });
});
