// What training on some labels comes to, where no other gold can show it: each part of them is predicted by a quick
// fit on the rest.
import { countFrom, sum } from '../../numbers.js';
import { startStage } from '../../progress.js';
import { Random } from '../../random.js';
import { FEWEST_GOLD, goldIn } from '../../scoring/index.js';
import { counted, points } from '../../text/display.js';
import type { Document, Predicted } from '../../text/document.js';
import { namesIn, OUTSIDE } from '../../text/labels.js';
import { sampleDocuments } from '../../workspace/sample.js';
import { predictIn, withoutText } from '../passes.js';
import { FITTED } from '../report.js';
import type { Run } from '../run.js';
import type { FitSettings } from '../settings.js';
import { compareRows } from './compare.js';
import { dealFolds } from './folds.js';
import { type GoldTerms, QUICK_FIT, QuickFitter } from './quick-fit.js';
import { inDocuments, keyOf, type Sentence, sentencesOf } from './sentences.js';
import type { Validation } from './validation.js';

const FEWEST_SENTENCES = 12;
/** Of unlabelled text, on which the quick fits' scores are compared with the final model's. */
const PROBE_SENTENCES = 64;
/** Each fold's model goes on through these shares of its sentences, and of a quick fit's steps. */
const CURVE = [
  { sentences: 1 / 4, steps: 1 / 4 },
  { sentences: 1 / 2, steps: 1 / 4 },
  { sentences: 1, steps: 1 / 2 },
];

interface Fold {
  held: Document[];
  /** In a random order. */
  trained: Document[];
  /** Unlabelled, and predicted only at the end. */
  probe: Document[];
}

const predictionsIn = (rows: Predicted[]) => rows.map(({ prediction }) => withoutText(prediction));
const sizeAt = ({ trained }: Fold, point: number) => Math.ceil(CURVE[point].sentences * trained.length);

/** The predictions on what is held out: before any training, and then at each point of the curve. */
function runFold({ scope: outer, source }: Run, fitter: QuickFitter, fold: Fold, onPoint: () => void) {
  return outer.nested(async (scope) => {
    const all = [await fitter.predict(source, fold.held)];
    let state = source;
    for (const [point, { steps }] of CURVE.entries()) {
      state = await fitter.fit(
        scope,
        state,
        fold.trained.slice(0, sizeAt(fold, point)),
        steps * QUICK_FIT.steps,
      );
      all.push(await fitter.predict(state, fold.held));
      onPoint();
    }
    return { series: all.map(predictionsIn), probed: predictionsIn(await fitter.predict(state, fold.probe)) };
  });
}

/** Each rank runs whole folds alone, so the result does not depend on how many there are. */
async function runFolds(run: Run, folds: Fold[], open: (own: Run) => Promise<QuickFitter>) {
  const [{ team }, { size }] = [run.corpus.resources, run.corpus];
  const own = folds.filter((_, fold) => fold % team.size === team.rank);
  const tokens = Math.ceil(
    ((size.tokens / size.sentences) * QUICK_FIT.settings.batchSize * QUICK_FIT.steps) / CURVE.length,
  );
  const advance = startStage(run.workspace.control, 'check', tokens * CURVE.length * own.length);
  async function runAll() {
    const made = await run.scope.nested(async (scope) => {
      let fitter: QuickFitter | undefined;
      const done = [];
      for (const fold of own)
        done.push(
          await runFold(run, (fitter ??= await open({ ...run, scope })), fold, () => advance(tokens)),
        );
      return done;
    });
    const all = await team.gather('the folds', made);
    return folds.map((_, fold) => all[fold % team.size][Math.floor(fold / team.size)]);
  }
  const made = await (run.stage.journal?.note('the folds', runAll) ?? runAll());
  const found = folds.flatMap(({ held }, fold) =>
    held.map((document, index) => [document, made[fold].series.map((each) => each[index])] as const),
  );
  const probed = folds.flatMap(({ probe }, fold) =>
    probe.map((document, index) => ({ document, prediction: made[fold].probed[index] })),
  );
  return { found: new Map(found), probed };
}

async function probeOf({ source: { reader }, workspace, seed, validating }: Run, gold: Sentence[]) {
  const { tokens, sentences } = workspace.corpus.size;
  const sampling = { tokens: (PROBE_SENTENCES * tokens) / sentences, seed, mostSentenceTokens: null };
  const { documents } = await sampleDocuments(validating?.text ?? [], reader, sampling);
  const labelled = new Set(gold.map(({ key }) => key));
  return documents.filter((document) => !labelled.has(keyOf(document, reader)));
}

/** It ignores the call's options for scoring, which must not change the model. */
async function doesHarm({ source, workspace, warn }: Run, start: Predicted[], after: Predicted[]) {
  const scorer = () => source.task.scorer({ names: source.names, outside: source.scheme.outside });
  const {
    source: before,
    adapted,
    interval,
  } = await compareRows(start, after, scorer, workspace.control.signal);
  // A quick fit may be too short to mend a model that the labels mostly contradict.
  if (interval[1] >= 0 || goldIn(adapted) < FEWEST_GOLD || before.f1 < FITTED) return false;
  warn(
    `The labels were not trained on: in cross-validation, that lowered F1 from ${points(before.f1)} to ${points(adapted.f1)}. ` +
      'Check that they are consistent, or train on them all the same with --set guard=false.',
  );
  return true;
}

function reasonToSkip({ source: { task } }: Run, scored: Sentence[]): string | undefined {
  if (new Set(scored.map(({ key }) => key)).size < FEWEST_SENTENCES)
    return `it needs ${counted(FEWEST_SENTENCES, `different ${task.words.unit}`)} with complete gold`;
  const marked = scored.some(({ document }) =>
    namesIn(document).some((name) => task.exclusive || name !== OUTSIDE),
  );
  return marked ? undefined : `the complete gold has no ${task.words.answers[0]}`;
}

async function validate(
  run: Run,
  settings: FitSettings,
  gold: Document[],
  termsOf: GoldTerms,
): Promise<Validation | undefined> {
  const { source } = run;
  const random = new Random(run.seed);
  const sentences = await sentencesOf(gold, source.reader, random);
  const scored = sentences.filter((sentence) => sentence.scored);
  const reason = reasonToSkip(run, scored);
  if (reason) {
    run.decide(`The labels were not cross-validated, since ${reason}.`);
    return undefined;
  }
  const { of, count, by } = dealFolds(sentences, settings.folds, random);
  const documentsOf = (some: Sentence[]) => some.map(({ document }) => document);
  const probe = await probeOf(run, sentences);
  const folds = Array.from({ length: count }, (_, fold) => ({
    held: documentsOf(sentences.filter((sentence, index) => sentence.scored && of[index] === fold)),
    trained: [...random.shuffled(countFrom(0, sentences.length))]
      .filter((index) => of[index] !== fold)
      .map((index) => sentences[index].document),
    probe: probe.filter((_, index) => index % count === fold),
  }));
  const all = [...documentsOf(sentences), ...probe];
  const { found, probed } = await runFolds(run, folds, (own) =>
    QuickFitter.open(own, settings, all, termsOf),
  );
  const rowsAt = (point: number) =>
    inDocuments(
      gold,
      scored,
      scored.flatMap(({ document }) => found.get(document)?.[point] ?? []),
    );
  const start = rowsAt(0);
  const curve = CURVE.map((_, point) => ({
    sentences: Math.round(sum(folds.map((fold) => sizeAt(fold, point))) / count),
    rows: rowsAt(point + 1),
  }));

  const given = run.validating?.original;
  const rows = given && (await predictIn(run, given, documentsOf(scored)));
  const original = rows && inDocuments(gold, scored, predictionsIn(rows));
  const guards = settings.guard && given && source.names.every((name) => given.names.includes(name));
  const harmful = guards === true && (await doesHarm(run, start, curve[CURVE.length - 1].rows));
  return { folds: { count, by }, sentences: scored.length, original, start, curve, probed, harmful };
}

/** For the stage that trains on `gold`, before its fit. The run's report and calibration take the result from there. */
export async function crossValidate(
  run: Run,
  settings: FitSettings,
  gold: Document[],
  termsOf: GoldTerms,
): Promise<Validation | undefined> {
  const { validating, workspace } = run;
  if (!validating || workspace.dev || settings.folds === 0) return undefined;
  return (validating.result ??= validate(run, settings, gold, termsOf));
}
