// Any number of labels for each input, each of which holds or not by itself.
import { argmax, sum } from '../../numbers.js';
import type { Output } from '../../pipeline/backend.js';
import { segmentsOf } from '../../pipeline/segments.js';
import type { Document, MultiLabelPrediction } from '../../text/document.js';
import { isCovered } from '../../text/labels.js';
import { cued, cuesIn } from '../classification/cues.js';
import {
  classTerm,
  doubtOf,
  meanOf,
  probabilitiesOf,
  scoresOf,
  WHOLE_INPUTS,
} from '../classification/inputs.js';
import { softenedEntropy } from '../doubt.js';
import type { Labelling, Task } from '../task.js';
import { LabelsScorer } from './scorer.js';
import { chooseThresholds, EVEN } from './thresholds.js';

/** As `createClassLabels` takes them. */
const [HOLDS, ABSENT, UNKNOWN] = [0, 1, -1];

const sigmoid = (logits: Float32Array) => Array.from(logits, (logit) => 1 / (1 + Math.exp(-logit)));
const labelProbabilities = (sequenceCounts: Int32Array, output: Output) =>
  probabilitiesOf(sequenceCounts, output, sigmoid).map(meanOf);
const goldOf = (document: Document) => multiLabel.labelsOf(document)?.labels ?? [];

/** The labels that hold, the likeliest first. */
function holding({ names, thresholds = {} }: Labelling, row: number[]): number[] {
  const least = (name: string) => (Object.hasOwn(thresholds, name) ? thresholds[name] : EVEN);
  return [...row.keys()].filter((label) => row[label] >= least(names[label])).sort((a, b) => row[b] - row[a]);
}

export const multiLabel: Task = {
  ...WHOLE_INPUTS,
  name: 'multi-label',
  kind: 'multi-label',
  words: {
    model: 'multi-label classifier',
    unit: 'input',
    answers: ['label', 'labels'],
    gold: 'labels',
    formats: 'rows with "labels", or a column of 0 and 1 for each label',
    tooFew: 'fewer than two labels',
    fit: 'F1',
    methods: 'auto or teacher-student',
    hints:
      'The model is less sure than usual where these words occur. If one of them shows a label, a hint can say so.',
  },
  exclusive: false,

  labelsOf({ spans, label, labels, complete, covers }) {
    // An empty list does not show what it is a list of.
    const own = labels ?? (label === undefined ? spans?.length === 0 && [] : [label]);
    return own ? { labels: own, complete, ...(covers && { covers }) } : undefined;
  },
  filled: ({ labels = [], complete }, { labels: found = [] }) => ({
    labels: [...new Set([...labels, ...found])],
    complete,
  }),
  term: (context, blocks) =>
    classTerm(context, blocks, (gold) =>
      context.names.map((name) =>
        gold.labels?.includes(name) ? HOLDS : gold.labels && isCovered(gold, name) ? ABSENT : UNKNOWN,
      ),
    ),

  assembler:
    (model) =>
    ({ parts, tokenized }, output) =>
      labelProbabilities(tokenized.sequenceCounts, output).map((row, part) => {
        const { document } = parts[part];
        const labels = holding(model, row).map((label) => model.names[label]);
        return { document, prediction: { id: document.id, labels, scores: scoresOf(model.names, row) } };
      }),
  findings: (model, { sequenceCounts }, output) =>
    labelProbabilities(sequenceCounts, output).flatMap((row, sentence) =>
      holding(model, row).map((label) => ({
        key: sentence * row.length + label,
        sentence,
        label,
        score: row[label],
      })),
    ),

  scorer: (options) => new LabelsScorer(multiLabel, options),
  fitOn(rows) {
    // A teacher's answer has no scores, and is sure of itself.
    const scored = rows.map(({ document, prediction: { labels = [], ...rest } }) => {
      const sure = [...goldOf(document), ...labels].map(
        (name) => [name, Number(labels.includes(name))] as const,
      );
      return { document, prediction: { id: 0, labels, scores: Object.fromEntries(sure), ...rest } };
    });
    const { f1, gold } = chooseThresholds(scored, goldOf);
    return gold > 0 ? f1 : undefined;
  },
  thresholdsOn(rows, options) {
    const scorer = multiLabel.scorer(options);
    return chooseThresholds(rows, (document) => goldOf(document).map(scorer.respell)).thresholds;
  },

  hintsOn: (hints, { text }) => cuesIn(hints, text).map(({ value }) => value),
  hinted(hints, { reader }, { document, prediction }, { labels: found = [] }, onMatch) {
    const [[segment], labels] = [segmentsOf(document, reader), [...found]];
    for (const cue of multiLabel.hintsOn(hints, segment)) {
      onMatch(cue);
      labels.push(...[cued(cue, labels, (prediction as MultiLabelPrediction).scores) ?? []].flat());
    }
    return { labels };
  },
  doubts: ({ names }, { parts, tokenized }, logits) =>
    labelProbabilities(tokenized.sequenceCounts, logits).map((row, part) => {
      const doubts = row.map((p) => softenedEntropy([p, 1 - p]));
      return doubtOf(parts[part], sum(doubts), names[argmax(doubts)]);
    }),
};
