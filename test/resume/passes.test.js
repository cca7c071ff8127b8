// Passes in which nothing is learned are saved too, where they take far longer than a save.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { adapt, bytesOf, newFolder, toyTagger } from '../api/support.js';
import { tagged, textsOf } from '../support/toy.js';
import { checkpointOf } from './support.js';

test('a resumed run does not read the text with the source again, and its checkpoint holds no text', async () => {
  const call = {
    model: (await toyTagger()).model,
    data: textsOf(tagged(60, 1)).map((text) => text.toUpperCase()),
    hints: [{ phrase: 'rain', label: 'PER' }],
  };
  async function stagesOf(output, stops) {
    const [stages, controller] = [new Set(), new AbortController()];
    function onProgress({ stage, done, total, loss }) {
      stages.add(stage);
      if (stops && loss !== undefined) controller.abort();
      // As long as a real model would take.
      if (stops && done === total) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
    }
    await adapt({ ...call, output, resume: true, signal: controller.signal, onProgress }).catch((error) => {
      if (error.code !== 'ABORTED') throw error;
    });
    return [...stages];
  }
  const [whole, output] = [newFolder(), newFolder()];
  expect(await stagesOf(whole, false)).toEqual(expect.arrayContaining(['encode', 'predict']));
  await stagesOf(output, true);
  for (const name of readdirSync(checkpointOf(output)))
    expect(readFileSync(join(checkpointOf(output), name), 'latin1')).not.toMatch(/monday|friday/i);
  expect(await stagesOf(output, false)).not.toContain('encode');
  expect(bytesOf(output)).toEqual(bytesOf(whole));
});
