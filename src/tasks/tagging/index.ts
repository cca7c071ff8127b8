// A label for each word or piece, decoded as a chain, which gives spans.
import { AcclimateError } from '../../errors.js';
import { buildScheme, schemeOfLabels, tagsOf } from '../../pipeline/scheme.js';
import { OUTSIDE } from '../../text/labels.js';
import { Sweep } from '../../text/ranges.js';
import type { Task } from '../task.js';
import { warnOfSpansOffUnits } from './boundaries.js';
import { probeConventions, probeSpaces } from './conventions.js';
import { taggerDoubts } from './doubts.js';
import { findEntities, spanAssembler } from './entities.js';
import { spanTerm, unitsFor, withoutEvents } from './gold.js';
import { correctSpans } from './hints.js';
import { SpanScorer } from './scorer.js';

const MOST_TAGS = 4096;

export const tagging: Task = {
  name: 'tagging',
  kind: 'tagger',
  words: {
    model: 'tagger',
    unit: 'sentence',
    answers: ['entity', 'entities'],
    gold: 'spans',
    formats: 'CoNLL, Anafora, or rows with "spans"',
    tooFew: 'no entity',
    fit: 'F1',
    methods: 'auto, ptst or teacher-student',
    hints:
      'The model is unsure of these phrases, or treats them now one way and now another. ' +
      'A hint gives a phrase its label, or O if it is never an entity. ' +
      'Phrases that neither model ever marks cannot be listed, so add those yourself.',
  },
  exclusive: false,
  foreignOptions: ['markers'],

  withNames: (outputs, names, scheme = 'bio') => [
    ...(outputs.length > 0 ? outputs : [OUTSIDE]),
    ...tagsOf(names, scheme, outputs),
  ],
  labelling(outputs, { scheme: name = schemeOfLabels(outputs), outside } = {}) {
    if (outputs.length > MOST_TAGS)
      throw new AcclimateError(
        'LIMIT_EXCEEDED',
        `The model has ${outputs.length} tags, and the limit is ${MOST_TAGS}.`,
      );
    const scheme = buildScheme(outputs, name, outside);
    return { names: scheme.types, scheme };
  },
  nameOf: ({ scheme: { types, tables } }, tag) => types[tables.types[tag]],
  probe: probeConventions,
  probeTokens: probeSpaces,
  unitsFor,
  saved: ({ reader, scheme }) => ({ units: reader.units, scheme: scheme.name }),

  labelsOf: ({ spans, complete, covers }) => spans && { spans, complete, ...(covers && { covers }) },
  filled({ spans: marked = [], complete }, { spans = [] }) {
    const sweep = new Sweep(marked);
    const unmarked = spans.filter((span) => sweep.touching(span).length === 0);
    return { spans: [...marked, ...unmarked].sort((a, b) => a.start - b.start), complete };
  },
  trainable: withoutEvents,
  checkGold: warnOfSpansOffUnits,
  term: spanTerm,

  assembler: spanAssembler,
  findings: findEntities,

  scorer: (options) => new SpanScorer(tagging, options),
  fitOn(rows) {
    const scorer = tagging.scorer({});
    for (const { document, prediction } of rows) scorer.add(document, prediction);
    return rows.some(({ document }) => document.spans?.some(({ label }) => label !== OUTSIDE))
      ? scorer.result().f1
      : undefined;
  },

  hintsOn: (hints, { text }) => hints.find(text).map(({ value }) => value),
  hinted: (hints, _, { document }, { spans = [] }, onMatch) => ({
    spans: correctSpans(hints, document.text, spans, onMatch),
  }),
  doubts: (_, block, [logits]) => taggerDoubts(block, logits),
};
