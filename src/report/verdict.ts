// What a run's figures come to, in plain words. The page and the terminal both show this.
import { FEWEST_GOLD, goldIn, type Metrics } from '../scoring/index.js';
import { TASKS } from '../tasks/index.js';
import { count, counted, percent, points, signed } from '../text/display.js';
import { RATIO } from '../training/bounds.js';
import { FITTED, type Report } from '../training/report.js';
import type { CrossValidation } from '../training/validation/validation.js';
import type { Shift } from '../workspace/census.js';
import type { Comparison } from '../workspace/gold-set.js';

const FINDINGS = {
  better: ['good', 'The new model is better than its source on the test set.'],
  worse: ['bad', 'The new model is worse than its source on the test set. Keep the source.'],
  level: ['unknown', 'The test set shows no clear difference from the source.'],
  thin: ['unknown', 'The test set is too small to judge the new model by.'],
  scored: ['unknown', 'The model was trained, and scored on the test set.'],
  promising: ['good', 'Cross-validation on your labels finds the new model better than its source.'],
  doubtful: ['bad', 'Cross-validation on your labels finds the new model worse than its source.'],
  undecided: ['unknown', 'Cross-validation on your labels cannot tell the new model from its source.'],
  estimated: ['unknown', 'The model was trained, and cross-validated on your labels.'],
  spared: ['unknown', 'Training on your labels did harm in cross-validation, so they were not trained on.'],
  collapsed: ['bad', 'The run has collapsed. Do not use this model.'],
  unfitted: ['bad', 'The model has not learned the gold that it was trained on. Do not use it.'],
  drifted: ['bad', 'The model has drifted far from its source, and has not been tested.'],
  kept: ['unknown', "The source's weights were kept, so nothing was gained or lost."],
  unmoved: ['unknown', 'Training changed no prediction on your text.'],
  changed: ['unknown', 'The model has changed. Only a test set can show if it is better.'],
  trained: ['unknown', 'The model was trained, and has not been tested.'],
} as const;

export type Conclusion = keyof typeof FINDINGS;

export interface Verdict {
  finding: Conclusion;
  tone: 'good' | 'bad' | 'unknown';
  headline: string;
  /** Against gold. */
  measured: string;
  /** Without gold. */
  signal: string;
}

export const shiftOf = ({ entities, classes }: Report) => entities ?? classes;
export const membersOf = (report: Report) => (report.members.length > 0 ? report.members : [report]);
export const unitOf = ({ task }: Report) => TASKS[task].words.unit;

export function comparisonOf(
  report: Report,
  on: 'test' | 'crossValidation' = 'test',
): Comparison | undefined {
  return report[on]?.interval && (report[on] as Comparison);
}

function estimateIn({ adapted, interval }: CrossValidation): Conclusion {
  if (!interval) return 'estimated';
  const enough = goldIn(adapted) >= FEWEST_GOLD;
  return enough && interval[0] > 0 ? 'promising' : enough && interval[1] < 0 ? 'doubtful' : 'undecided';
}

/** Labels and hints may rightly move the counts a long way. */
function hasDrifted(report: Report): boolean {
  const ratio = shiftOf(report)?.ratio ?? 1;
  return !(report.labelled ?? report.hints) && (ratio < RATIO.drifted || ratio > 1 / RATIO.drifted);
}

function findingOf(report: Report): Conclusion {
  const [comparison, shift] = [comparisonOf(report), shiftOf(report)];
  const [low, high] = comparison?.interval ?? [0, 0];
  const enough = report.test !== undefined && goldIn(report.test.adapted) >= FEWEST_GOLD;
  // A measurement outranks a signal. Rules can make a difference where the weights make none.
  if (enough && low > 0) return 'better';
  if (report.collapsed) return 'collapsed';
  if (membersOf(report).some(({ goldFit = 1 }) => goldFit < FITTED)) return 'unfitted';
  if (enough && high < 0) return 'worse';
  if (report.crossValidation?.harmful) return 'spared';
  if (membersOf(report).every(({ keptEpoch }) => keptEpoch === 0) && !comparison?.difference) return 'kept';
  if (report.test) return !enough ? 'thin' : comparison ? 'level' : 'scored';
  if (report.crossValidation) return estimateIn(report.crossValidation);
  if (!shift) return 'trained';
  if (hasDrifted(report)) return 'drifted';
  return shift.changedSentences === 0 ? 'unmoved' : 'changed';
}

export function sizeOf({ task }: Report, metrics: Metrics): string {
  const { positive, documents } = metrics;
  const { exclusive, words } = TASKS[task];
  const gold = goldIn(metrics);
  if (!exclusive)
    return `${counted(gold, `gold ${words.answers[0]}`, `gold ${words.answers[1]}`)} in ${counted(documents, 'document')}`;
  const inputs = counted(documents, 'input');
  return positive === undefined ? inputs : `${inputs}, ${count(gold)} of the class ${positive}`;
}

function describeScore(report: Report, adapted: Metrics, comparison: Comparison | undefined): string {
  if (!comparison) return `F1 ${points(adapted.f1)}, on ${sizeOf(report, adapted)}.`;
  const { source, difference, interval } = comparison;
  const spread = `${signed(difference)}, 95% interval ${signed(interval[0])} to ${signed(interval[1])}`;
  return `F1 ${points(source.f1)} → ${points(adapted.f1)} (${spread}), on ${sizeOf(report, adapted)}.`;
}

function describeEstimate(report: Report, { adapted }: CrossValidation): string {
  return (
    `Cross-validated ${describeScore(report, adapted, comparisonOf(report, 'crossValidation'))} ` +
    `That is a quick fit's estimate, and the ${unitOf(report)}s that suggest chooses are harder than the rest.`
  );
}

function measuredIn(report: Report): string {
  const { test, dev } = report;
  const said = test ? [`Test ${describeScore(report, test.adapted, comparisonOf(report))}`] : [];
  if (test?.adapted.macro) said.push(`That is micro F1; macro F1 is ${points(test.adapted.macro.f1)}.`);
  if (test?.adapted.withoutRules)
    said.push(`Without the rules it is ${points(test.adapted.withoutRules.f1)}.`);
  if (dev) said.push(`Dev F1 ${points(dev.f1)}, which is optimistic if dev chose the epoch or the settings.`);
  if (!test && report.crossValidation) said.push(describeEstimate(report, report.crossValidation));
  if (said.length === 0) said.push('Nothing: the run had no test set and no dev set.');
  if (report.teacher?.checked === false) said.push('The teacher is unchecked.');
  return said.join(' ');
}

function describeShift(
  report: Report,
  { source, adapted, ratio, retained, changedSentences }: Shift,
): string {
  const changes = `Predictions changed in ${counted(changedSentences, unitOf(report))}`;
  const { exclusive, words } = TASKS[report.task];
  if (exclusive) {
    if (changedSentences === 0) return `All ${counted(source, 'input')} keep their class.`;
    const shrunk = ratio !== null && ratio < RATIO.drifted;
    return `${changes} of ${count(source)}${shrunk ? `, and one class fell to ${percent(ratio)} of its size` : ''}.`;
  }
  const found = `It finds ${counted(adapted, ...words.answers)}`;
  if (changedSentences === 0) return `${found}, the same as the source.`;
  if (source === 0) return `${found} where the source found none. ${changes}.`;
  return `${found} where the source found ${count(source)}, and keeps ${percent(retained)} of the source's surer ones. ${changes}.`;
}

function signalIn(report: Report): string {
  const shift = shiftOf(report);
  if (shift) return describeShift(report, shift);
  const [first, last] = [report.epochs.at(0), report.epochs.at(-1)].map((epoch) =>
    epoch?.loss.toPrecision(3),
  );
  if (first === undefined || last === undefined) return 'There was no training.';
  return report.epochs.length === 1
    ? `The training loss was ${last}.`
    : `The training loss went from ${first} to ${last}.`;
}

export function verdictOf(report: Report): Verdict {
  const finding = findingOf(report);
  const [tone, headline] = FINDINGS[finding];
  return { finding, tone, headline, measured: measuredIn(report), signal: signalIn(report) };
}
