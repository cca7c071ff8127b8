import type { Command } from 'commander';
import type * as library from '../engine/index.js';
import { type DisplayFlags, jsonFlag } from './flags.js';
import type { Machine } from './machine.js';
import type { User } from './user.js';
import { facts } from './text.js';

interface Findings extends Machine {
  acclimate: string | undefined;
  /** Null if the addon cannot load. */
  engine: Awaited<ReturnType<typeof library.describeEngine>> | null;
  /** Null if a GPU can be used, or the addon cannot load. */
  gpuAdvice: string | null;
}

type Facts = Parameters<typeof facts>[0];

const gibibytes = (bytes: number) => `${(bytes / 2 ** 30).toFixed(0)} GiB`;

function engineFacts(engine: Findings['engine']): Facts {
  if (!engine) return [['addon', 'cannot load']];
  return [
    ['addon', `loads, on libtorch ${engine.torch}`],
    ['vectors', engine.vectors],
    ['threads', String(engine.threads)],
    ['CUDA', engine.cuda.version ?? 'not built in'],
    ...engine.cuda.devices.map(({ name, capability, memoryBytes }, index): Facts[number] => [
      `cuda:${index}`,
      `${name}, compute capability ${(capability / 10).toFixed(1)}, ${gibibytes(memoryBytes)}`,
    ]),
  ];
}

function gpuFacts({ gpus, nvcc, gpuAdvice }: Findings): Facts {
  return [
    ['nvcc', nvcc ?? 'not found (needed only to build for a GPU)'],
    ['GPUs, driver', gpus.join('; ') || 'none'],
    ...(gpuAdvice === null ? [] : [['GPU advice', gpuAdvice] satisfies Facts[number]]),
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
  const missing = 'not found (needed only to build the addon from source)';
  return facts([
    ['acclimate', acclimate ?? ''],
    ['Node', node],
    ['platform', `${platform}, ${cores} cores, ${gibibytes(memoryBytes)}`],
    ['Python', python ?? 'not found (needed only to build for a GPU)'],
    ['compiler', compiler ?? missing],
    ...engineFacts(engine),
    ...gpuFacts(findings),
    ...hubFacts(hub),
  ]);
}

async function run(user: User, version: string | undefined, { json }: DisplayFlags): Promise<void> {
  const { describeMachine } = await import('./machine.js');
  const { describeEngine, faultOf, usableGpus } = await import('../engine/device.js');
  const { gpuAdvice } = await import('./gpu-advice.js');
  const findings: Findings = {
    acclimate: version,
    ...(await describeMachine()),
    engine: null,
    gpuAdvice: null,
  };
  try {
    findings.engine = await describeEngine();
    findings.gpuAdvice = gpuAdvice(findings, findings.engine.cuda);
    for (const gpu of usableGpus(findings.engine.cuda)) {
      const fault = await faultOf(gpu);
      if (fault) findings.gpuAdvice = `${gpu} is not used, since ${fault}. Please report this.`;
    }
  } finally {
    // The rest matters most when the addon cannot load.
    await user.print(findings, json, describe);
  }
}

export function addDoctor(program: Command, user: User): void {
  program
    .command('doctor')
    .description('check the installation, and show what it finds')
    .addOption(jsonFlag())
    .action((flags: DisplayFlags) => run(user, program.version(), flags));
}
