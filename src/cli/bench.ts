import type { Command } from 'commander';
import type * as library from '../methods/benchmark.js';
import { type DisplayFlags, engineFlags, jsonFlag, type LoadFlags, quietFlag } from './flags.js';
import type { Session } from './session.js';
import { count, facts, percent, table } from './text.js';

type BenchFlags = Pick<LoadFlags, 'device' | 'threads'> & DisplayFlags;
type Benchmark = Awaited<ReturnType<typeof library.benchmark>>;

function describe({ system, matmulGflops, results, lossShare }: Benchmark): string {
  const summary = facts([
    ...Object.entries(system).map(([name, value]): [string, string] => [name, String(value)]),
    ['matrix products', `${count(matmulGflops)} GFLOP/s`],
    ['CRF loss', `${percent(lossShare)} of a training step`],
  ]);
  const speeds = table([
    ['work', 'tokens a second', 'low', 'high', 'of the matrix rate'],
    ...results.map(({ name, tokensPerSecond, low, high, shareOfMatmul }) => [
      name,
      ...[tokensPerSecond, low, high].map(count),
      percent(shareOfMatmul),
    ]),
  ]);
  return `${summary}\n\n${speeds}`;
}

async function run(session: Session, { json, quiet, ...options }: BenchFlags): Promise<void> {
  const { benchmark } = await import('../methods/benchmark.js');
  await session.print(await benchmark({ ...options, ...session.control(quiet) }), json, describe);
}

export function addBench(program: Command, session: Session): void {
  const command = program
    .command('bench')
    .description("measure this machine's speed, on random weights of RoBERTa-base's shape")
    .action((flags: BenchFlags) => run(session, flags));
  for (const flag of [...engineFlags(), jsonFlag(), quietFlag()]) command.addOption(flag);
}
