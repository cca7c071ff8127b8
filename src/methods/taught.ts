// Training on a teacher's answers. The user's labels say how far it can be trusted, and are trained on afterwards.
import { predictAll } from '../model/predict.js';
import { type ModelState, withWeights } from '../model/state.js';
import type { Metrics } from '../scoring/index.js';
import { counted, points } from '../text/display.js';
import type { Document } from '../text/document.js';
import { isCovered, keptIn, namesIn } from '../text/labels.js';
import { fit } from '../training/fit.js';
import type { CheckedTeacher } from '../training/report.js';
import type { Fitted, Run } from '../training/run.js';
import type { FitSettings } from '../training/settings.js';
import type { Taught } from '../workspace/taught.js';
import { joined, stageOn } from './later-stage.js';
import { withOldLabels } from './old-labels.js';
import { goldTerms } from './supervised.js';

const LENGTH = { steps: 260, fewestEpochs: 3, mostEpochs: 20 };
const FEWEST_CHECKS = 10;
const MOST_CHECKS = 300;
/** Under this, a teacher is of no use. */
const USELESS = 0.25;
/** A few labels measure roughly, so a teacher must be worse than the model by this much to be dismissed. */
const MARGIN = 0.1;

/** The labels dispute a name on which the teacher's student is wrong so often, and scores under this. */
const DISPUTE = { mistakes: 4, f1: 0.65 };
const MOST_REPLAYED = 300;

type Checks = Taught['checks'];

/** `merit` is 0 for guessing. */
function judged({ source, workspace }: Run, checks: Checks): { score: Metrics; merit: number } {
  const options = { ...workspace.scoring, labelMap: undefined, names: source.names };
  const scorer = source.task.scorer(options);
  for (const { document, answer } of checks) scorer.add(document, answer);
  return {
    score: scorer.result(),
    merit: source.task.fitOn(checks.map(({ document, answer }) => ({ document, prediction: answer }))) ?? 1,
  };
}

async function answersOf({ workspace, corpus }: Run, model: ModelState, gold: Document[]): Promise<Checks> {
  const rows = await predictAll(model, gold, {
    signal: workspace.control.signal,
    team: corpus.resources.team,
  });
  return rows.map(({ document, prediction }) => ({ document, answer: prediction }));
}

const disputedIn = ({ byLabel }: Metrics) =>
  Object.entries(byLabel)
    .filter(
      ([, { gold, predicted, correct, f1 }]) =>
        gold + predicted - 2 * correct >= DISPUTE.mistakes && f1 < DISPUTE.f1,
    )
    .map(([name]) => name);

/**
 * A few labels alone would wipe out much of what the teacher taught. So its answers are trained on again beside them,
 * without a word on the names that they overrule. The labels are repeated, to make up a third.
 */
export function withReplay({ source, workspace }: Run, gold: Document[], overruled: string[]): Document[] {
  const { documents = [] } = workspace.known.taught ?? {};
  // An input's class says as much of the other classes.
  if (source.task.exclusive && overruled.length > 0) return gold;
  const trusted = source.names.filter((name) => !overruled.includes(name));
  const stride = Math.ceil(documents.length / MOST_REPLAYED);
  const replay = documents
    .filter((_, index) => index % stride === 0)
    .map((row) => ({
      ...row,
      ...keptIn(row, (name) => trusted.includes(name)),
      covers: trusted.filter((name) => isCovered(row, name)),
    }))
    .filter((row) => overruled.length === 0 || namesIn(row).length > 0);
  const copies = Math.ceil(replay.length / 2 / gold.length);
  return replay.length === 0
    ? gold
    : [...Array.from({ length: copies }, () => gold.map((row) => ({ ...row }))).flat(), ...replay];
}

export async function thenTaught(first: Run, given: FitSettings, earlier: Fitted): Promise<Fitted> {
  const { source, workspace, scope } = first;
  const { taught, labelled = [] } = workspace.known;
  if (!taught) return earlier;
  const modelOf = ({ model, temperature }: Fitted) => withWeights(source, model, temperature);
  const teacher: CheckedTeacher = { ...taught.report, checked: false, used: false };
  const ended = (fitted: Fitted) => ({ ...fitted, diagnostics: { ...fitted.diagnostics, teacher } });

  async function passes(checked: CheckedTeacher['checked'], checks: Checks): Promise<boolean> {
    const { score, merit } = judged(first, checks);
    Object.assign(teacher, { checked, score });
    const gold = checks.map(({ document }) => document);
    const own = source.spec.bare ? 0 : judged(first, await answersOf(first, modelOf(earlier), gold)).merit;
    if (merit >= Math.max(USELESS, own - MARGIN)) return true;
    first.warn(
      `The teacher was not used: against your labels, its ${source.task.words.fit} is ${points(merit)}, and the model's was ${points(own)} without it.`,
    );
    return false;
  }

  const isDirect = taught.checks.length >= FEWEST_CHECKS;
  if (taught.documents.length === 0) {
    first.warn('The teacher labelled no text besides your own, so it taught nothing.');
    return ended(earlier);
  }
  if (isDirect && !(await passes('directly', taught.checks))) return ended(earlier);

  const corpus = await workspace.read(scope, await withOldLabels(first, taught.documents));
  const [run, settings] = await stageOn(first, given, earlier, { name: 'taught', corpus, length: LENGTH });
  const terms = await goldTerms(run);
  const later = { ...(await fit(run, settings, { terms: () => terms })), outputs: undefined };
  const gold = labelled.slice(0, MOST_CHECKS);
  const learned = await answersOf(first, modelOf(later), gold);
  if (!isDirect && gold.length >= FEWEST_CHECKS && !(await passes('through its student', learned)))
    return ended(earlier);
  teacher.used = later.keptEpoch > 0;
  if (teacher.used && gold.length > 0) teacher.overruled = disputedIn(judged(first, learned).score);
  first.decide(
    `Trained on the teacher's answers for ${counted(corpus.size.sentences, source.task.words.unit)}, for ${settings.epochs} epochs.`,
  );
  return ended(joined(earlier, later));
}
