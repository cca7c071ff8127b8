// How a lesson is going, measured on its checks.
import type { ModelState } from '../model/state.js';
import { goldIn, intervalOf, type Metrics, type ScoreOptions, tallyOf } from '../scoring/index.js';
import type { Task } from '../tasks/index.js';
import type { Document, Predicted } from '../text/document.js';
import { type Labels, namesIn } from '../text/labels.js';
import { metricsOf } from '../training/validation/compare.js';
import { findSlips } from '../training/validation/slips.js';
import type { Learner } from './learner.js';
import type { Ledger } from './ledger.js';
import type { Tutor } from './tutor.js';
import type { LessonProgress, RunningScore } from './types.js';

const FEWEST_CHECKS = 3;
/** The latest so many answers are searched for slips. The model has trained on them, so a little doubt is much. */
const SEARCHED = 300;
const DOUBTFUL = 0.5;
const MOST_CONFUSIONS = 12;

interface Measuring {
  task: Task;
  ledger: Ledger;
  learner: Learner;
  tutor: Tutor;
  scoring: ScoreOptions;
}

type Measures = Pick<LessonProgress, 'model' | 'source' | 'curve' | 'types' | 'confusions'>;

async function scoreOn({ task, ledger, learner, tutor, scoring }: Measuring, state?: ModelState) {
  const keyOf = (name: string | undefined) => name && (ledger.keyOf(name) ?? ledger.heirOf(name));
  const ignore = scoring.ignore?.flatMap((name) => keyOf(name) ?? []);
  const newScorer = () =>
    task.scorer({ names: [...ledger.types.keys()], ignore, positive: keyOf(scoring.positive) });
  const rows = await learner.predict(tutor.gold(true), state);
  const knows = state && state === learner.source ? () => true : learner.knows;
  const pairs = rows
    .filter(({ document }) => newScorer().wants(document))
    .map(({ document, prediction }): [Document, Labels | undefined] => [
      document,
      task.labelsOf(tutor.meant(prediction, knows)),
    ]);
  if (pairs.length < FEWEST_CHECKS) return undefined;
  const scorer = newScorer();
  for (const pair of pairs) scorer.add(...pair);
  const metrics = scorer.result();
  if (goldIn(metrics) === 0) return undefined;
  const interval = intervalOf(
    pairs.map((pair) => tallyOf(newScorer(), ...pair)),
    metrics,
  );
  return { metrics, score: { f1: metrics.f1, interval } satisfies RunningScore };
}

function confusionsOf({ confusion }: Metrics, { types }: Ledger): Measures['confusions'] {
  return Object.entries(confusion)
    .flatMap(([gold, row]) =>
      Object.entries(row).map(([guess, count]) => ({
        answered: types.get(gold) ?? null,
        guessed: types.get(guess) ?? null,
        count,
      })),
    )
    .filter(({ answered, guessed }) => answered !== guessed)
    .sort((a, b) => b.count - a.count)
    .slice(0, MOST_CONFUSIONS);
}

export async function measure(measuring: Measuring): Promise<Measures> {
  const { ledger, learner } = measuring;
  const [answers, now] = [learner.answers, await scoreOn(measuring)];
  const source = learner.source && (await scoreOn(measuring, learner.source))?.score;
  const curve = source ? [{ answers: 0, ...source }] : [];
  for (const earlier of learner.snapshots.filter((own) => own.answers < answers)) {
    const found = await scoreOn(measuring, earlier.state);
    if (found) curve.push({ answers: earlier.answers, ...found.score });
  }
  if (now && answers > 0) curve.push({ answers, ...now.score });
  const counts = new Map<string, number>();
  for (const row of ledger.rows.values())
    for (const key of namesIn(row)) counts.set(key, (counts.get(key) ?? 0) + 1);
  const byLabel = new Map(Object.entries(now?.metrics.byLabel ?? {}));
  const types = [...ledger.types].map(([key, name]) => {
    const { gold = 0, f1 } = byLabel.get(key) ?? {};
    return { name, count: counts.get(key) ?? 0, checked: gold, ...(gold > 0 && { f1 }) };
  });
  return {
    ...(now && { model: now.score }),
    ...(source && { source }),
    curve,
    types,
    confusions: now ? confusionsOf(now.metrics, ledger) : [],
  };
}

/** Never checks: mending only those that the model disputes would flatter it. */
export async function doubted({ task, ledger, learner, tutor }: Measuring): Promise<Predicted[]> {
  const gold = tutor.gold(false).filter(({ complete }) => complete !== false);
  if (learner.answers === 0 || gold.length === 0) return [];
  const rows = await learner.predict(gold.slice(-SEARCHED));
  const slips = findSlips(rows, metricsOf(rows, task.scorer({ names: [...ledger.types.keys()] })), DOUBTFUL);
  const byDocument = new Map(rows.map((row) => [row.document, row]));
  return [...new Set(slips.flatMap(({ document }) => byDocument.get(document) ?? []))];
}
