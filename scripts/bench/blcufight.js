// What BLCUFIGHT's two systems cost: teacher-student, and both kinds of ensemble.
import { estimate, timed } from '../../dist/bench/timing.js';
import { adapt, load } from '../../dist/index.js';
import { withModel } from '../../dist/model/lend.js';
import { askPython } from './python.js';
import {
  peersFolder,
  readTexts,
  requireAgreement,
  say,
  secondsOf,
  shortSentences,
  shuffled,
  tokenize,
} from './support.js';

/** Of the ensemble and the pass in turn, so that both meet the same noise. */
const ROUNDS = 3;

const TEACHING = {
  ...{ threshold: 0.9, smoothing: 0.99, rampUp: 0.3 },
  ...{ epochs: 2, learningRate: 2e-5, adamEpsilon: 1e-6, batchSize: 16 },
};

/** @param {import('./support.js').Context} context */
export async function teacherStudent(context) {
  const { threads, quick } = context;
  const model = await load(context.tagger, { device: 'cpu', threads });
  const { texts, tokens, ...tokenized } = await shortSentences(model, context.documents, quick ? 16 : 96);
  const layers = await withModel(model, {}, async ({ spec }) => spec.architecture.layers);
  const settings = { ...TEACHING, frozenLayers: layers >> 1 };
  const { result, seconds } = await timed(() =>
    adapt({
      model,
      data: texts,
      method: { name: 'teacher-student', ...settings, sharpen: true, earlyStopping: false, guard: false },
    }),
  );
  const { taughtShare = NaN, epochs } = result.report;
  const request = {
    model: await peersFolder(model, context),
    ...tokenized,
    ...settings,
    threads,
    seed: 0,
    temperature: 1,
  };
  await Promise.all([model.dispose(), result.model.dispose()]);

  say('teacher-student in PyTorch');
  const careful = askPython(['scripts/bench/teacher_student.py'], request);
  requireAgreement('the share of units that are taught', taughtShare, careful.taughtShare, 0.001);
  const ours = { seconds, taughtShare, losses: epochs.map(({ loss }) => loss) };
  return { sentences: texts.length, tokens, settings, ours, careful, timesOurs: careful.seconds / seconds };
}

/** @param {import('./support.js').Context} context */
export async function prototypeEnsemble({ classifier, instances, threads, quick }) {
  const source = await load(classifier, { device: 'cpu', threads });
  const data = shuffled(await readTexts(instances)).slice(0, quick ? 40 : 400);
  // With one member, the model cuts its inputs as the ensemble does, so its pass is over the same tokens.
  const { model: single } = await adapt({ model: source, data: data.slice(0, 40), method: 'prototypes' });
  const { tokens } = await tokenize(single, data);
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const { result, seconds } = await timed(() =>
      adapt({ model: source, data, method: { name: 'prototypes', ensemble: true, guard: false } }),
    );
    await result.model.dispose();
    requireAgreement('the number of tokens', result.report.corpus.tokens, tokens, 0);
    rounds.push({ seconds, passSeconds: (await timed(async () => single.predict(data))).seconds });
  }
  await Promise.all([source.dispose(), single.dispose()]);
  const passes = estimate(rounds.map(({ seconds, passSeconds }) => seconds / passSeconds));
  return { instances: data.length, tokens, rounds, passes };
}

/** @param {import('./support.js').Context} context */
export async function taggerEnsemble({ tagger, documents, threads, quick }) {
  const source = await load(tagger, { device: 'cpu', threads });
  const { texts, tokens } = await shortSentences(source, documents, quick ? 20 : 150);
  const timeMembers = async (/** @type {number} */ count) => {
    const ensemble = Array.from({ length: count }, (_, seed) => ({ seed }));
    const { model } = await adapt({
      model: source,
      data: texts.slice(0, 8),
      method: { name: 'ptst', guard: false, epochs: 1, ensemble },
    });
    await model.predict(texts[0]);
    return secondsOf(3, () => model.predict(texts)).finally(() => model.dispose());
  };
  const [one, three] = [await timeMembers(1), await timeMembers(3)];
  await source.dispose();
  return { sentences: texts.length, tokens, one, three, ratio: three.median / one.median };
}
