import type { Command } from 'commander';
import type { ComparedResult } from '../bench/index.js';
import { type DisplayFlags, engineFlags, jsonFlag, quietFlag } from './flags.js';
import type { User } from './user.js';
import { count, facts, percent, table } from './text.js';

function casesTable({ cases, changes }: ComparedResult): string {
  const header = ['', 'tokens/s', 'interval', 'GFLOP/s', 'of limit', 'CRF', changes ? 'of baseline' : ''];
  const rows = cases.map(
    ({ name, tokensPerSecond: { median, low, high }, gflops, shareOfLimit, crfShare }) => {
      const ratio = changes?.find((change) => change.name === name)?.ratio;
      const shares = [shareOfLimit, crfShare, ratio].map((share) => (share ? percent(share) : ''));
      return [name, count(median), `${count(low)} to ${count(high)}`, count(gflops), ...shares];
    },
  );
  return table([header, ...rows]);
}

function describe(result: ComparedResult): string {
  const { setting, versions, checks, limitGflops, libtorchGflops, peakMemoryBytes } = result;
  const limits = Object.entries(limitGflops).map(([precision, rate]) => `${precision} ${count(rate)}`);
  const about = facts([
    ['limit', `${limits.join(', ')} GFLOP/s (libtorch's fp32 product: ${count(libtorchGflops)})`],
    ['checked', checks.map(({ name, error }) => `${name}: ${error.toExponential(0)}`).join('; ')],
    ['peak memory', `${count(peakMemoryBytes / 2 ** 20)} MiB`],
    ['model', `${setting.size}, with random weights`],
    ['hardware', `${setting.device}: ${setting.hardware}; ${setting.vectors}, ${setting.threads} thread(s)`],
    ['versions', `acclimate ${versions.acclimate}, libtorch ${versions.torch}, Node ${versions.node}`],
  ]);
  return `${casesTable(result)}\n\n${about}`;
}

async function run(user: User, version: string, { json, quiet, ...flags }: DisplayFlags): Promise<void> {
  const { bench } = await import('../bench/index.js');
  const announce = (work: string) => (quiet ? undefined : user.tell(work));
  const result = await bench({ ...flags, signal: user.signal }, version, announce);
  await user.print(result, json, describe);
  for (const { name, ratio } of result.changes?.filter(({ regressed }) => regressed) ?? []) {
    const found =
      ratio === null
        ? 'is in the baseline and did not run'
        : `ran at ${percent(ratio)} of the baseline's rate`;
    user.tell(`regression: "${name}" ${found}.`);
    process.exitCode = 1;
  }
}

export function addBench(program: Command, user: User): void {
  const command = program
    .command('bench')
    .description("measure this machine's speed, with no data or download")
    .option('--baseline <file>', 'an earlier --json result; fail if this run is slower beyond the noise')
    .option('--size <name>', "base (RoBERTa-base's shape; the default), or tiny to try the command")
    .action((flags: DisplayFlags) => run(user, program.version() ?? '', flags));
  for (const flag of [...engineFlags(), jsonFlag(), quietFlag()]) command.addOption(flag);
}
