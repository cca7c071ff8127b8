import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { exportOnnx } from '../../dist/index.js';
import { newFolder } from '../api/support.js';
import { start } from '../cli/run.js';
import { placesOf } from '../support/toy.js';
import { largestGap } from '../support/numbers.js';

/** The folder of a new export. */
export async function exported(model, options) {
  const output = newFolder();
  await exportOnnx({ model, output, threads: 1, ...options });
  return output;
}

export const scoresOf = (predictions) =>
  predictions.flatMap(({ spans, scores }) => spans?.map(({ score }) => score) ?? Object.values(scores));

/** The same spans or labels, and scores within `tolerance`. */
export function expectSame(found, expected, tolerance = 1e-4) {
  const answerOf = (prediction) => [prediction.id, prediction.label ?? placesOf(prediction)];
  expect(found.map(answerOf)).toEqual(expected.map(answerOf));
  expect(scoresOf(expected).length).toBeGreaterThan(0);
  expect(largestGap(scoresOf(found), scoresOf(expected))).toBeLessThanOrEqual(tolerance);
}

const children = [];
afterAll(() => children.forEach((child) => child.kill('SIGKILL')));

/** Starts `acclimate serve`. `ask` posts a body, if it is given one. */
export async function serving(model, flags = [], env = {}, main = undefined) {
  const started = start(['serve', model, '--port', '0', '--threads', '1', '--quiet', ...flags], {
    env,
    main,
  });
  children.push(started.child);
  const failed = started.ended.then(({ stderr }) => [stderr]);
  const address = (await Promise.race([once(started.child.stdout, 'data'), failed]))[0].trim();
  async function ask(path, given, headers = {}) {
    const body = typeof given === 'object' ? JSON.stringify(given) : given;
    const own = request(address + path, {
      method: body === undefined ? 'GET' : 'POST',
      headers,
      agent: false,
    });
    const [response] = await once(own.on('error', () => undefined).end(body), 'response');
    const content = await text(response);
    return {
      status: response.statusCode,
      ...(content.startsWith('{') ? { body: JSON.parse(content) } : { content }),
    };
  }
  return { ...started, address, ask };
}
