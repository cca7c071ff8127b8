// Fine-tuning on gold. A tagger's gold is a chart of one path, or of many where part of the text is unknown.
import { z } from 'zod';
import type { Term } from '../engine/index.js';
import { goldConstraints } from '../pipeline/constraints.js';
import { OUTSIDE } from '../pipeline/rules.js';
import type { LabelledSpan } from '../text/document.js';
import { fit } from '../training/fit.js';
import type { Method, Run } from '../training/run.js';
import { FIT_DEFAULTS, fitShape } from '../training/settings.js';
import { emptyCharts } from './charts.js';

async function goldCharts(run: Run): Promise<Term> {
  const { session, corpus, source } = run;
  const charts = await emptyCharts(run, 1);
  const exact = new Set<LabelledSpan>();
  const all: LabelledSpan[][] = [];
  for (const [index, block] of corpus.blocks.entries()) {
    const constraints = goldConstraints(block, source.scheme, exact);
    await session.call('constrainCharts', {
      charts,
      corpus: corpus.handle,
      sequences: corpus.chunks[index].sequences,
      constraints,
    });
    for (const { document, last } of block.parts) if (last) all.push(document.spans ?? []);
  }
  const spans = all.flat().filter(({ label }) => label !== OUTSIDE);
  const inexact = spans.filter((span) => !exact.has(span)).length;
  if (inexact > 0) {
    run.warn(
      `${inexact} of ${spans.length} gold spans cannot be tagged as they are. One that ends inside a unit was widened, ` +
        'one with a gap was split, and of two that overlap the longer was kept.',
    );
  }
  return { charts, weight: 1 };
}

async function goldClasses({ session, corpus, source, model }: Run): Promise<Term> {
  const classes = corpus.blocks.flatMap(({ parts, tokenized }) =>
    parts.flatMap(({ document }, part) =>
      Array<number>(tokenized.sequenceCounts[part]).fill(
        source.checkpoint.labels.indexOf(document.label ?? ''),
      ),
    ),
  );
  const labels = await session.make('createClassLabels', {
    model,
    corpus: corpus.handle,
    classes: Int32Array.from(classes),
    temperature: 1,
  });
  return { labels, weight: 1 };
}

export const supervised: Method = {
  name: 'supervised',
  tasks: ['tagging', 'classification'],
  supervised: true,
  schema: z.strictObject(fitShape),
  defaults: {
    ...{ epochs: 5, learningRate: 5e-5, batchSize: 16, ...FIT_DEFAULTS },
    ...{ schedule: 'linear', warmup: 0.1, weightDecay: 0.01, clipNorm: 1 },
  },
  paper: {},
  ensemble: [{ seed: 0 }, { seed: 1 }, { seed: 2 }],
  shared: [],

  async fit(run, settings) {
    const term = await (run.source.checkpoint.task === 'tagging' ? goldCharts(run) : goldClasses(run));
    return fit(run, settings, { temperature: 1, terms: () => [term] });
  },
};
