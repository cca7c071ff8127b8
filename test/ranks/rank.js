// What the programs that mpirun starts have in common.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serialize } from 'node:v8';

const folder = process.argv[2];
export const rank = Number(process.env.OMPI_COMM_WORLD_RANK);

/** Answers each of the named requests, in turn. */
export async function answerEach(work) {
  const answers = {};
  for (const [name, request] of Object.entries(
    JSON.parse(readFileSync(join(folder, 'request.json'), 'utf8')),
  ))
    answers[name] = await work(request);
  writeFileSync(join(folder, `${rank}.bin`), serialize(answers));
}
