// Stands in for the person at `acclimate teach`: runs the command, marks every word of some questions, and finishes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';

const child = spawn(process.execPath, process.argv.slice(2), { stdio: ['ignore', 'pipe', 'inherit'] });
try {
  const [line] = await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  const address = String(line).trim();
  const headers = { 'content-type': 'application/json', origin: new URL(address).origin };
  async function ask(name, given) {
    const response = await fetch(`${address}api/${name}`, {
      method: 'POST',
      headers,
      body: JSON.stringify(given),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  let { question, types } = await ask('state', {});
  for (let count = 0; count < 16; count++) {
    const label = types[count % types.length];
    const spans = Array.from(question.text.matchAll(/\w+/g), ({ 0: word, index }) => ({
      start: index,
      end: index + word.length,
      label,
    }));
    ({ question } = await ask('answer', { id: question.id, spans }));
  }
  let { finishing } = await ask('finishing', { action: 'start' });
  while (finishing.status === 'running')
    ({ finishing } = await setTimeout(100).then(() => ask('finishing', {})));
  if (finishing.status !== 'done') throw new Error(finishing.message);
} finally {
  child.kill();
}
