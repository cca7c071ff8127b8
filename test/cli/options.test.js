import { join } from 'node:path';
import { Command } from 'commander';
import { optionsWithMethod, settingFlags } from '../../dist/cli/options.js';
import { workspace } from './run.js';

const config = {
  method: { using: { name: 'ptst', epochs: 4 } },
  labelMap: { A: 'PER' },
  dev: { paths: ['a'] },
};
const { folder } = workspace({ 'run.json': JSON.stringify(config) });

function optionsFor(line) {
  const command = new Command().option('--method <name>').option('--dev <gold>');
  for (const flag of settingFlags()) command.addOption(flag);
  const args = line.split(' ').map((word) => (word === 'run.json' ? join(folder, word) : word));
  return optionsWithMethod(command.parse(args, { from: 'user' }).opts(), ['method', 'labelMap', 'dev']);
}

test.each([
  '--set using=ptst --set using.temperature=3',
  '--set using.temperature=3 --set using=ptst',
  '--set using.name=ptst --set using.temperature=1 --set method.using.temperature=3',
  '--set using={"name":"ptst"} --set using.temperature=3',
])('%s reaches the inner method', async (line) =>
  expect(await optionsFor(line)).toEqual({ method: { using: { name: 'ptst', temperature: 3 } } }),
);

test('a dotted key changes one value of --config, and a flag replaces a whole one', async () =>
  expect(
    await optionsFor('--config run.json --set using.temperature=3 --set labelMap.B=LOC --dev b'),
  ).toEqual({
    method: { using: { name: 'ptst', epochs: 4, temperature: 3 } },
    labelMap: { A: 'PER', B: 'LOC' },
    dev: 'b',
  }));

test('--method wins over --set, and keeps the settings', async () =>
  expect(await optionsFor('--method ptst --set epochs=2 --set method=prototypes')).toEqual({
    method: { name: 'ptst', epochs: 2 },
  }));
