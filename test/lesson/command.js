import { once } from 'node:events';
import { start } from '../cli/run.js';

const children = [];
afterAll(() => children.forEach((child) => child.kill('SIGKILL')));

/** Starts `acclimate teach`, and gives the address that it prints. */
export async function serve(args, options) {
  const { child, ended } = start(['teach', ...args, '--port', '0', '--threads', '1'], options);
  children.push(child);
  const failed = ended.then(({ stderr }) => [stderr]);
  const [line] = await Promise.race([once(child.stdout, 'data'), failed]);
  expect(line).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\w-]{24}\/\n$/);
  return { address: line.trim(), child, ended };
}
