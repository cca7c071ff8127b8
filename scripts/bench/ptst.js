// A whole PTST run, against the paper's recipe, careful PyTorch and the floor. peers.py describes those.
import { bestMatrixRate } from '../../dist/bench/limit.js';
import { timed } from '../../dist/bench/timing.js';
import { EngineScope } from '../../dist/engine/index.js';
import { adapt, load } from '../../dist/index.js';
import { withModel } from '../../dist/model/lend.js';
import { askPython } from './python.js';
import { LOWER_PRECISIONS, peersFolder, requireAgreement, say, shortSentences } from './support.js';

const SETTINGS = { temperature: 2.56, threshold: 0.95, learningRate: 9e-6, batchSize: 50, epochs: 5 };

const SHORTCUTS = { ...LOWER_PRECISIONS, negligibleLoss: { negligibleLoss: 0.05 } };
const VARIANTS = {
  fp32: {},
  ...SHORTCUTS,
  together: { ...SHORTCUTS.bf16, ...SHORTCUTS.int8Frozen, ...SHORTCUTS.negligibleLoss },
};

/** @param {import('./support.js').Context} context @param {'careful' | 'paper'} peerName */
export async function ptst(context, peerName = 'careful') {
  const { threads, quick } = context;
  const model = await load(context.tagger, { device: 'cpu', threads });
  const { texts, tokens, ...tokenized } = await shortSentences(model, context.documents, quick ? 20 : 200);
  const architecture = await withModel(model, {}, async ({ spec }) => spec.architecture);
  const settings = { ...SETTINGS, frozenLayers: architecture.layers >> 1 };

  const ours = [];
  for (const [name, own] of Object.entries(VARIANTS)) {
    say(`PTST, ${name}`);
    const { result, seconds } = await timed(() =>
      adapt({ model, data: texts, method: { name: 'ptst', guard: false, ...settings, ...own } }),
    );
    await result.model.dispose();
    const { corpus, charts, epochs, seconds: parts } = result.report;
    requireAgreement('the number of tokens', corpus.tokens, tokens, 0);
    ours.push({
      ...{ name, settings: own, seconds, trainSeconds: parts.train, crfShare: parts.loss / parts.train },
      ...{ medianLog10Paths: charts?.medianLog10Paths ?? NaN, meanPairs: charts?.meanPairs },
      losses: epochs.map(({ loss }) => loss),
      skipped: epochs.flatMap(({ skipped }) => skipped ?? []),
    });
  }

  const request = { model: await peersFolder(model, context), ...tokenized, ...settings, threads, seed: 0 };
  await model.dispose();
  const ownRate = await EngineScope.run({ threads }, (scope) => bestMatrixRate(scope, 'base', 'cpu', 'fp32'));
  const torch = askPython(['scripts/bench/peers.py', 'floor'], request);
  const gflops = Math.max(torch.gflops, ownRate / 1e9);
  const floor = { seconds: (torch.seconds * torch.gflops) / gflops, gflops, atTorchRate: torch };

  const [plain] = ours;
  say(`PTST in PyTorch, ${peerName}`);
  const peer = askPython(['scripts/bench/peers.py', peerName], request);
  requireAgreement("the charts' size", plain.medianLog10Paths, peer.medianLog10Paths, 0.01);
  const peers = [{ name: peerName, ...peer, timesOurs: peer.seconds / plain.seconds }];
  return { sentences: texts.length, tokens, settings, ours, peers, floor };
}
