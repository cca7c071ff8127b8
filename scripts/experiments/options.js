// The flags that the experiments share.
import { Command, Option } from 'commander';
import { parseNumber } from '../../dist/cli/flags.js';

/** @typedef {{ seeds: number, store: string, precision?: 'fp32' | 'bf16', threads?: number }} Shared */

/** @param {string} name @param {number} seeds */
export function experimentCommand(name, seeds) {
  return new Command(`node scripts/experiments/${name}.js`)
    .option('--seeds <count>', 'runs of each setting', parseNumber, seeds)
    .option('--store <folder>', 'keeps finished runs; empty it when the code changes', `out/${name}`)
    .addOption(new Option('--precision <kind>', 'of all matrix products').choices(['fp32', 'bf16']))
    .option('--threads <count>', 'by default, one for each core', parseNumber);
}

/** @type {(options: { seeds: number }) => number[]} */
export const seedsOf = ({ seeds }) => Array.from({ length: seeds }, (_, seed) => seed);
