import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { bytesOf, newFolder, untimed } from '../api/support.js';

export const checkpointOf = (output) => join(dirname(output), `.${basename(output)}.checkpoint`);
export const beside = (output) => readdirSync(dirname(output)).sort();

/** Runs `call` and counts its steps, after `steps` of which it is stopped. */
export async function runFor(steps, call, options) {
  const controller = new AbortController();
  let taken = 0;
  const onProgress = ({ loss }) => loss !== undefined && ++taken === steps && controller.abort();
  const result = await call({ ...options, signal: controller.signal, onProgress }).catch((error) => {
    if (error.code !== 'ABORTED') throw error;
  });
  return { taken, report: result && untimed(result.report) };
}

/** An output whose run was stopped after some steps. */
export async function stopped(steps, call, options) {
  const output = newFolder();
  expect(await runFor(steps, call, { ...options, output })).toEqual({ taken: steps, report: undefined });
  return output;
}

/** Stops a run after every `stride` steps and resumes it, and wants what an unbroken run gives, which it returns. */
export async function expectResumable(call, options, stride) {
  const [whole, output] = [newFolder(), newFolder()];
  const expected = await runFor(Infinity, call, { ...options, output: whole });
  expect(expected.taken).toBeGreaterThan(2 * stride);
  const found = { taken: 0, report: undefined };
  while (!found.report && found.taken <= expected.taken) {
    const { taken, report } = await runFor(stride, call, { ...options, output, resume: true });
    Object.assign(found, { taken: found.taken + taken, report });
  }
  // As many steps: none was taken twice.
  expect(found).toEqual(expected);
  expect(bytesOf(output)).toEqual(bytesOf(whole));
  expect([beside(output), beside(whole)]).toEqual([['model'], ['model']]);
  return expected.report;
}
