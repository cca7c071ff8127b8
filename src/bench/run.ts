import { EngineScope, nativeBackend, type Precision, PRECISIONS } from '../engine/index.js';
import { sum } from '../numbers.js';
import { bestMatrixRate } from './limit.js';
import { type BenchOptions, describeSetting, type Setting } from './setting.js';
import { type Estimate, estimate, sample } from './timing.js';
import { type Check, checkTwins } from './twins.js';
import { frozenLayers, layerOperations, prepareTraining, randomSentences, randomTagger } from './workload.js';

/** It changes whenever the cases do, so that an older result is refused as a baseline. */
export const BENCH_FORMAT = 1;

export interface Case {
  name: string;
  precision: Precision;
  tokensPerSecond: Estimate;
  /** Of the encoder's matrix products, at the median. */
  gflops: number;
  /** Of the limit for its precision. */
  shareOfLimit: number;
  /** Of a training step on the CPU: the time in the CRF's loss and gradient. */
  crfShare?: number;
}

export interface BenchResult {
  benchFormat: typeof BENCH_FORMAT;
  setting: Setting;
  versions: { acclimate: string; node: string; torch: string; platform: string };
  checks: Check[];
  /** For each precision, the best matrix rate that the run saw. */
  limitGflops: Partial<Record<Precision, number>>;
  libtorchGflops: number;
  cases: Case[];
  /** Of the process, and so without a GPU's own memory. */
  peakMemoryBytes: number;
}

/** The first is a batch of 50 short sentences, as in the PTST paper. */
const STEP_TOKENS = [1100, 4096];
const PREDICTED_TOKENS = { cpu: 2048, gpu: 65_536 };

function caseOf(name: string, precision: Precision, tokens: number, operations: number, seconds: number[]) {
  const tokensPerSecond = estimate(seconds.map((each) => tokens / each));
  const gflops = ((operations / tokens) * tokensPerSecond.median) / 1e9;
  return { name: `${name}, ${precision}`, precision, tokensPerSecond, gflops };
}

/** `announce` is told what is about to run. */
export async function runBench(
  options: BenchOptions,
  version: string,
  announce: (work: string) => void,
): Promise<BenchResult> {
  const { setting, engine } = await describeSetting(options);
  const { device } = setting;
  const onCpu = device === 'cpu';
  const predicting = PRECISIONS.filter(
    (precision) => precision === 'fp32' || (onCpu ? engine.matrixKernels[precision] : precision === 'bf16'),
  );
  const training = onCpu ? 'fp32' : 'bf16';
  const settings = { threads: options.threads, signal: options.signal };

  return EngineScope.run(settings, async (scope) => {
    announce('checking the kernels');
    const subject = await randomTagger(scope, setting.size, device);
    const { architecture } = subject;
    const checks = await checkTwins(settings, subject, { predicting, training });
    const cases: Omit<Case, 'shareOfLimit'>[] = [];

    for (const precision of predicting) {
      announce(`predicting in ${precision}`);
      const tokens = PREDICTED_TOKENS[onCpu ? 'cpu' : 'gpu'];
      const sentences = randomSentences(architecture, tokens);
      const predict = nativeBackend({ ...subject.network, precision }, settings);
      const seconds = (await sample(() => predict(sentences, 'viterbi'))).map((run) => run.seconds);
      const operations = architecture.layers * layerOperations(setting.size, sentences);
      cases.push(caseOf('predict', precision, tokens, operations, seconds));
    }

    for (const tokens of STEP_TOKENS) {
      announce(`training on steps of ${tokens} tokens`);
      const sentences = randomSentences(architecture, tokens);
      const runs = await scope.nested(async (inner) => {
        const startTraining = await prepareTraining(inner, subject, sentences);
        return sample((await startTraining(inner, training)).step);
      });
      const seconds = runs.map((run) => run.seconds);
      // Each forward product has two in the backward pass.
      const passes = 3 * (architecture.layers - frozenLayers(architecture));
      const operations = passes * layerOperations(setting.size, sentences);
      cases.push({
        ...caseOf(`train ${tokens} tokens`, training, tokens, operations, seconds),
        // The host does not wait for a GPU's kernels, and so cannot time a part of its step.
        ...(onCpu && { crfShare: sum(runs.map(({ result }) => result.lossSeconds)) / sum(seconds) }),
      });
    }

    announce('timing matrix products');
    const libtorchGflops = (await bestMatrixRate(scope, setting.size, device)) / 1e9;
    const limitGflops: BenchResult['limitGflops'] = {};
    for (const precision of predicting) {
      const own = (await bestMatrixRate(scope, setting.size, device, precision)) / 1e9;
      const seen = cases.filter((each) => each.precision === precision).map(({ gflops }) => gflops);
      limitGflops[precision] = Math.max(libtorchGflops, own, ...seen);
    }

    const platform = `${process.platform}-${process.arch}`;
    return {
      benchFormat: BENCH_FORMAT,
      setting,
      versions: { acclimate: version, node: process.versions.node, torch: engine.torch, platform },
      checks,
      limitGflops,
      libtorchGflops,
      cases: cases.map((each) => ({
        ...each,
        shareOfLimit: each.gflops / (limitGflops[each.precision] ?? NaN),
      })),
      peakMemoryBytes: 1024 * process.resourceUsage().maxRSS,
    };
  });
}
