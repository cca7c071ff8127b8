// Training on a teacher's answers. The user's labels say how far it can be trusted, and are trained on afterwards.
import { type ModelState, withWeights } from '../model/state.js';
import type { Metrics } from '../scoring/index.js';
import { counted, points } from '../text/display.js';
import type { Document } from '../text/document.js';
import { namesIn } from '../text/labels.js';
import { fit } from '../training/fit.js';
import { predictIn } from '../training/passes.js';
import { type CheckedTeacher, FITTED } from '../training/report.js';
import type { Fitted, Run } from '../training/run.js';
import type { FitSettings } from '../training/settings.js';
import type { Taught } from '../workspace/taught.js';
import { joined, stageOn } from './later-stage.js';
import { isRelabelled, withOldLabels } from './old-labels.js';
import { disputedNames, TELLING, unmarkedForms, withoutForms } from './overrule.js';
import { goldTerms } from './supervised.js';

const LENGTH = { steps: 180, fewestEpochs: 3, mostEpochs: 20 };
const RELABELLED = { ...LENGTH, steps: 260 };
const FEWEST_CHECKS = 10;
const MOST_CHECKS = 300;
/** Under this, a teacher is of no use. */
const USELESS = 0.25;
/** A few labels measure roughly, so a teacher must be worse than the model by this much to be dismissed. */
const MARGIN = 0.1;

/** Under this, its answers are not trained on again beside the labels, unless the model needs them for new names. */
const TRUSTED = 0.7;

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

async function answersOf(run: Run, model: ModelState, gold: Document[]): Promise<Checks> {
  const rows = await predictIn(run, model, gold);
  return rows.map(({ document, prediction }) => ({ document, answer: prediction }));
}

/** Whether the teacher is clearly better than the model at some name, or is the only one to show a new name. */
function knowsMore({ workspace }: Run, { byLabel }: Metrics, own: Metrics | undefined): boolean {
  const { taught, labelled = [] } = workspace.known;
  const [shown, given] = [taught?.documents ?? [], labelled].map((rows) => new Set(rows.flatMap(namesIn)));
  const isBetter = ([name, { gold, f1 }]: [string, Metrics['byLabel'][string]]) =>
    gold >= TELLING && f1 >= Math.max(FITTED, (own?.byLabel[name].f1 ?? 0) + MARGIN);
  return (
    Object.entries(byLabel).some(isBetter) ||
    workspace.changes.added.some((name) => shown.has(name) && !given.has(name))
  );
}

/** Without the conventions that the labels contradict, which are no reason to doubt the rest. */
function mended(checks: Checks): Checks {
  const forms = unmarkedForms(checks);
  return checks.map(({ document, answer }) => ({
    document,
    answer: withoutForms(answer, document.text, forms),
  }));
}

export async function thenTaught(first: Run, given: FitSettings, earlier: Fitted): Promise<Fitted> {
  const { source, workspace, scope } = first;
  const { taught, labelled = [] } = workspace.known;
  if (!taught) return earlier;
  const modelOf = ({ model, temperature }: Fitted) => withWeights(source, model, temperature);
  const teacher: CheckedTeacher = { ...taught.report, checked: false, used: false };
  const ended = (fitted: Fitted) => ({ ...fitted, diagnostics: { ...fitted.diagnostics, teacher } });

  async function passes(checked: CheckedTeacher['checked'], checks: Checks): Promise<boolean> {
    Object.assign(teacher, { checked, score: judged(first, checks).score });
    const { score, merit } = judged(first, mended(checks));
    const gold = checks.map(({ document }) => document);
    const before = source.spec.bare
      ? undefined
      : judged(first, await answersOf(first, modelOf(earlier), gold));
    const own = before?.merit ?? 0;
    if (merit >= USELESS && (merit >= own - MARGIN || knowsMore(first, score, before?.score))) return true;
    first.warn(
      `The teacher was not used: against your labels, its ${source.task.words.fit} is ${points(merit)}, and the model's was ${points(own)} without it.`,
    );
    return false;
  }

  const [answers, isDirect] = [taught.documents, taught.checks.length >= FEWEST_CHECKS];
  if (answers.length === 0) {
    first.warn('The teacher labelled no text besides your own, so it taught nothing.');
    return ended(earlier);
  }
  if (isDirect && !(await passes('directly', taught.checks))) return ended(earlier);

  const gold = labelled.slice(0, MOST_CHECKS);
  const length = isRelabelled(workspace) ? RELABELLED : LENGTH;
  async function learn(conventions: string[]) {
    const rows = answers.map((row) => withoutForms(row, row.text, conventions));
    const corpus = await workspace.read(scope, await withOldLabels(first, rows));
    const [run, settings] = await stageOn(first, given, earlier, { name: 'taught', corpus, length });
    const terms = await goldTerms(run);
    const later = { ...(await fit(run, settings, { terms: () => terms })), outputs: undefined };
    return { conventions, corpus, settings, later, learned: await answersOf(first, modelOf(later), gold) };
  }
  let student = await learn(unmarkedForms(taught.checks));
  const isChecked = !isDirect && gold.length >= FEWEST_CHECKS;
  if (isChecked && !(await passes('through its student', student.learned))) return ended(earlier);
  // A few labels cannot make a model unlearn a convention, so it begins again without it.
  const more = unmarkedForms(student.learned).filter((form) => !student.conventions.includes(form));
  if (more.length > 0) student = await learn([...student.conventions, ...more]);
  const { conventions, corpus, settings, later, learned } = student;
  teacher.used = later.keptEpoch > 0;
  if (teacher.used && gold.length > 0) {
    const { score, merit } = judged(first, learned);
    const replayed = merit >= TRUSTED || workspace.changes.added.length > 0;
    Object.assign(teacher, { conventions, overruled: disputedNames(score), replayed });
  }
  first.decide(
    `Trained on the teacher's answers for ${counted(corpus.size.sentences, source.task.words.unit)}, for ${settings.epochs} epochs.`,
  );
  return ended(joined(earlier, later));
}
