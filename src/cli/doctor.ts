import type { Command } from 'commander';
import type * as library from '../engine/index.js';
import { type DisplayFlags, jsonFlag } from './flags.js';
import type { Machine } from './machine.js';
import type { Session } from './session.js';
import { facts } from './text.js';

interface Findings extends Machine {
  acclimate: string | undefined;
  /** Null if the addon cannot load. */
  engine: Awaited<ReturnType<typeof library.describeEngine>> | null;
}

type Facts = Parameters<typeof facts>[0];

function engineFacts(engine: Findings['engine']): Facts {
  if (!engine) return [['addon', 'cannot load']];
  return [
    ['addon', `loads, on libtorch ${engine.torch}`],
    ['vectors', engine.vectors],
    ['threads', String(engine.threads)],
    ['CUDA devices', String(engine.cudaDevices)],
  ];
}

function hubFacts(hub: Machine['hub']): Facts {
  if (hub.error !== undefined) return [['hub', hub.error]];
  return [
    ['model cache', hub.cache],
    ['HF_ENDPOINT', hub.endpoint],
    ['HF_TOKEN', hub.hasToken ? 'set' : 'not set'],
    ['HF_HUB_OFFLINE', hub.offline ? 'on' : 'off'],
  ];
}

function describe(findings: Findings): string {
  const { acclimate, node, platform, cores, memoryBytes, python, compiler, engine, hub } = findings;
  const missing = 'not found (needed only to build the addon)';
  return facts([
    ['acclimate', acclimate ?? ''],
    ['Node', node],
    ['platform', `${platform}, ${cores} cores, ${(memoryBytes / 2 ** 30).toFixed(0)} GiB`],
    ['Python', python ?? missing],
    ['compiler', compiler ?? missing],
    ...engineFacts(engine),
    ...hubFacts(hub),
  ]);
}

async function run(session: Session, version: string | undefined, { json }: DisplayFlags): Promise<void> {
  const { describeMachine } = await import('./machine.js');
  const { describeEngine } = await import('../engine/index.js');
  const findings: Findings = { acclimate: version, ...(await describeMachine()), engine: null };
  try {
    findings.engine = await describeEngine();
  } finally {
    // The rest matters most when the addon cannot load.
    await session.print(findings, json, describe);
  }
}

export function addDoctor(program: Command, session: Session): void {
  program
    .command('doctor')
    .description('check the installation, and show what it finds')
    .addOption(jsonFlag())
    .action((flags: DisplayFlags) => run(session, program.version(), flags));
}
