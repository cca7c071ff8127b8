// One class for each input, or for a target in it.
import { AcclimateError } from '../../errors.js';
import { argmax, softmax } from '../../numbers.js';
import type { Output } from '../../pipeline/backend.js';
import { segmentsOf } from '../../pipeline/segments.js';
import { cohensKappa } from '../../scoring/index.js';
import type { ClassifierPrediction } from '../../text/document.js';
import { softenedEntropy } from '../doubt.js';
import type { Task } from '../task.js';
import { cued, cueFor } from './cues.js';
import { classTerm, doubtOf, probabilitiesOf, scoresOf, WHOLE_INPUTS } from './inputs.js';
import { withoutZeros } from './negation.js';
import { ClassScorer } from './scorer.js';

/** Each class's share of the votes. One more vote is split by mean probability, which settles only ties. */
function vote(members: number[][]): number[] {
  const count = members.length;
  if (count === 1) return members[0];
  const shares = members[0].map(() => 0);
  for (const probabilities of members) {
    shares[argmax(probabilities)] += 1 / (count + 1);
    probabilities.forEach((probability, label) => (shares[label] += probability / count / (count + 1)));
  }
  return shares;
}

const classProbabilities = (sequenceCounts: Int32Array, output: Output) =>
  probabilitiesOf(sequenceCounts, output, softmax).map(vote);

export const classification: Task = {
  ...WHOLE_INPUTS,
  name: 'classification',
  kind: 'classifier',
  words: {
    model: 'classifier',
    unit: 'input',
    answers: ['class', 'classes'],
    gold: 'a label',
    formats: 'labelled TSV, or rows with "label"',
    tooFew: 'only one class',
    methods: 'auto, prototypes or teacher-student',
    fit: 'agreement beyond chance',
    hints:
      'The model is less sure than usual where these words occur. If one of them decides the class, a hint can say so.',
  },
  exclusive: true,

  labelsOf({ label, labels, origin }) {
    if (!labels) return label === undefined ? undefined : { label };
    const message =
      `This row has ${labels.length || 'no'} classes, and a classifier gives one. Give it one, or train a multi-label model. ` +
      'If a class has a comma in its name, name it in --label-map, as CLASS=CLASS (labelMap).';
    throw new AcclimateError('INPUT_INVALID', message, origin);
  },
  filled: ({ label }, found) => ({ label: label ?? found.label }),
  trainable: withoutZeros,
  term: (context, blocks) =>
    classTerm(context, blocks, ({ label }) => [label === undefined ? -1 : context.names.indexOf(label)]),

  assembler:
    ({ names }) =>
    ({ parts, tokenized }, output) =>
      classProbabilities(tokenized.sequenceCounts, output).map((row, part) => {
        const [{ document }, best] = [parts[part], argmax(row)];
        return {
          document,
          prediction: { id: document.id, label: names[best], score: row[best], scores: scoresOf(names, row) },
        };
      }),
  findings: ({ names }, { sequenceCounts }, output) =>
    classProbabilities(sequenceCounts, output).map((row, sentence) => {
      const label = argmax(row);
      return { key: sentence * names.length + label, sentence, label, score: row[label] };
    }),

  scorer: (options) => new ClassScorer(classification, options),
  fitOn(rows) {
    const [gold, found] = (['document', 'prediction'] as const).map((side) =>
      rows.map((row) => row[side].label ?? ''),
    );
    return new Set(gold).size > 1 ? Math.max(0, cohensKappa(gold, found).kappa) : undefined;
  },

  hintsOn: (hints, segment) => [cueFor(hints, segment) ?? []].flat(),
  hinted(hints, { reader }, { document, prediction }, { label = '' }, onMatch) {
    const [segment] = segmentsOf(document, reader);
    const cue = cueFor(hints, segment);
    if (cue) onMatch(cue);
    return { label: (cue && cued(cue, [label], (prediction as ClassifierPrediction).scores)) ?? label };
  },
  doubts: ({ names }, { parts, tokenized }, logits) =>
    classProbabilities(tokenized.sequenceCounts, logits).map((row, part) =>
      doubtOf(parts[part], softenedEntropy(row), names[argmax(row)]),
    ),
};
