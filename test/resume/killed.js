// node killed.js OPTIONS PATTERN COUNT
// Resumes a run that saves after every step, and dies by SIGKILL at the COUNT-th change to a file that matches.
// A folder's name ends in a slash.
import { statSync, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import { adapt } from '../../dist/index.js';

const options = JSON.parse(process.argv[2]);
const pattern = new RegExp(process.argv[3]);
let left = Number(process.argv[4]);

const now = performance.now.bind(performance);
let skipped = 0;
performance.now = () => now() + skipped;

function onProgress({ stage, done }) {
  skipped += 3_600_000;
  if (stage !== 'read' || done > 0) return;
  const parent = dirname(options.output);
  for (const folder of [parent, join(parent, '.model.checkpoint')])
    watch(folder, (_, name) => {
      const isFolder = statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory();
      if (pattern.test(isFolder ? `${name}/` : name) && --left === 0) process.kill(process.pid, 'SIGKILL');
    }).unref();
}

await adapt({ ...options, threads: 1, resume: true, onProgress });
