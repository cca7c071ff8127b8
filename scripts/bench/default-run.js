// What users run, `auto` and `adapt --labelled`, beside an earlier release. Each is a whole call in a process of its own.
import { rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { evaluate, load } from '../../dist/index.js';
import { inputsFor } from '../experiments/inputs.js';
import { shiftsIn } from '../experiments/shifts.js';
import { say, watched } from './support.js';

/** @type {{ shift: string, tokens: number, labels?: 'random', withTest?: boolean }[]} */
const CASES = [
  { shift: 'twitter', tokens: 16_000 },
  { shift: 'clinical', tokens: 16_000, withTest: true },
  { shift: 'food-security', tokens: 16_000 },
  { shift: 'twitter', tokens: 8000, labels: 'random' },
  { shift: 'food-security', tokens: 8000, labels: 'random' },
];

/** @param {import('./support.js').Context} context */
export async function defaultRun({ data, models, earlier, threads, scratch, quick }) {
  /** @type {(name: string, rows: object[]) => string} */
  function written(name, rows) {
    writeFileSync(join(scratch, name), rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
    return join(scratch, name);
  }
  const results = [];
  for (const { shift: name, withTest, ...setting } of CASES) {
    const shift = shiftsIn({ data, models })[name];
    const source = await load(shift.model);
    const sizes = quick ? { tokens: 500, n: 16 } : { n: 96 };
    const inputs = await inputsFor(source, shift, { ...setting, ...sizes }, 0).finally(() =>
      source.dispose(),
    );
    const output = join(scratch, 'adapted');
    const options = {
      ...{ model: shift.model, data: written('data.jsonl', inputs.data), threads, output },
      ...('labelled' in inputs &&
        inputs.labelled && { labelled: written('labelled.jsonl', inputs.labelled), addLabels: true }),
      ...(withTest && { test: written('test.jsonl', inputs.test) }),
    };
    const run = async (/** @type {string | undefined} */ checkout) => {
      const { seconds, tokens } = watched('adapt', { ...options, checkout });
      const { f1 } = await evaluate({ model: output, data: inputs.test, threads, ...shift.scoring });
      rmSync(output, { recursive: true });
      return { seconds, tokens, f1 };
    };
    const [then, now] = [await run(resolve(earlier)), await run(undefined)];
    say(`${name}: ${then.seconds.toFixed(1)} s then, and ${now.seconds.toFixed(1)} s now`);
    results.push({ shift: name, ...setting, withTest, then, now, speedUp: then.seconds / now.seconds });
  }
  return results;
}
