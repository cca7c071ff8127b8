// node --import ./killed-predict.js dist/cli/main.js predict …
// Makes the clock run fast, so that saves come often, and dies by SIGKILL just after the SAVES-th.
import files from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

const now = performance.now.bind(performance);
let skipped = 0;
performance.now = () => now() + (skipped += 2);

let left = Number(process.env.SAVES);
const { appendFile } = files;
files.appendFile = async (file, text) => {
  await appendFile(file, text);
  if (text.length > 1 && --left === 0) process.kill(process.pid, 'SIGKILL');
};
syncBuiltinESMExports();
