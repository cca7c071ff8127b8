// Two MPI ranks of one thread against one process of one thread, on the same batches.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readAll } from '../../dist/formats/index.js';
import { evaluate } from '../../dist/index.js';
import { readTexts, say, sentencesOf, shuffled, watched } from './support.js';

const MPIRUN = ['mpirun', '--allow-run-as-root', '-n', '2'];
/** As many labelled documents as fit in so many characters, from the shortest. */
const SCORED_CHARACTERS = 12_000;

/** @param {string} documents */
async function shortestLabelled(documents) {
  const labelled = (await readAll(documents, {})).filter(({ spans }) => spans?.length);
  let characters = 0;
  return labelled
    .sort((one, other) => one.text.length - other.text.length)
    .filter(({ text }) => (characters += text.length) <= SCORED_CHARACTERS)
    .map(({ text, spans }) => ({ text, spans }));
}

/** @param {import('./support.js').Context} context */
export async function ranks({ tagger, documents, scratch, quick }) {
  const texts = shuffled((await readTexts(documents)).flatMap(sentencesOf)).slice(0, quick ? 20 : 200);
  const data = join(scratch, 'ranks.jsonl');
  writeFileSync(data, texts.map((text) => `${JSON.stringify({ text })}\n`).join(''));
  const test = await shortestLabelled(documents);
  // It also fetches the model, so that no timed run does.
  const source = await evaluate({ model: tagger, data: test, device: 'cpu' });

  /** @param {number} seed @param {string[]} launcher */
  async function run(seed, launcher) {
    const output = join(scratch, 'ranks');
    const timing = watched(
      'adapt',
      { model: tagger, data, method: { name: 'ptst', guard: false }, seed, threads: 1, mpi: true, output },
      launcher,
    );
    const { f1 } = await evaluate({ model: output, data: test, device: 'cpu' });
    rmSync(output, { recursive: true });
    say(`seed ${seed}, ${timing.ranks ?? 1} of them: ${timing.seconds.toFixed(1)} s`);
    return { ...timing, f1 };
  }

  const runs = [];
  for (const seed of quick ? [0] : [0, 1]) {
    const [one, two] = [await run(seed, []), await run(seed, MPIRUN)];
    runs.push({ seed, one, two, speedUp: one.seconds / two.seconds });
  }
  return { sourceF1: source.f1, runs };
}
