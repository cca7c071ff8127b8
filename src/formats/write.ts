import { z } from 'zod';
import { AcclimateError, emitWarning } from '../errors.js';
import { parseOptions } from '../options.js';
import { checkOutput, type OutputRules, writeWhole } from '../output.js';
import { pacer } from '../pace.js';
import type { Predicted, Prediction, TaskName } from '../text/document.js';
import { formatConll } from './conll/write.js';
import { formatJsonl } from './json/jsonl.js';
import { type Destination, writePieces } from './sinks.js';
import { holdsOnlyPredictions, writeAnafora } from './standoff/anafora.js';
import { isBratOutput, writeBrat } from './standoff/brat.js';
import { formatCsv } from './table/sheet.js';
import { formatTsv } from './table/tsv.js';

export const OUTPUT_FORMATS = ['jsonl', 'csv', 'conll', 'brat', 'anafora', 'tsv'] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

const FOR_TAGGERS: readonly OutputFormat[] = ['conll', 'brat', 'anafora'];

export interface WriteOptions extends Destination {
  format: OutputFormat;
}

export const outputShape = { output: z.string().min(1).optional(), overwrite: z.boolean().optional() };

const optionsSchema = z.object({ format: z.enum(OUTPUT_FORMATS), ...outputShape });

const KINDS = { tagging: 'tagger', classification: 'classifier', 'multi-label': 'multi-label classifier' };

const taskOf = (prediction: Prediction): TaskName =>
  'spans' in prediction ? 'tagging' : 'labels' in prediction ? 'multi-label' : 'classification';

function wrongKind(format: OutputFormat, task: TaskName): AcclimateError {
  const [holds, others] =
    format === 'tsv' ? ['labels', 'csv, conll, brat or anafora'] : ['spans', 'csv or tsv'];
  const message = `The format ${format} holds ${holds}, and this model is a ${KINDS[task]}. Use --format jsonl, ${others}.`;
  return new AcclimateError('OPTION_INVALID', message);
}

async function rulesFor(options: WriteOptions): Promise<OutputRules> {
  const { format, output, overwrite } = parseOptions(optionsSchema, options);
  const { staging, mayRepeat } = options;
  if (format !== 'anafora' && format !== 'brat') return { kind: 'file', overwrite, staging, mayRepeat };
  if (output === undefined)
    throw new AcclimateError(
      'OPTION_INVALID',
      `The format ${format} is a folder of files. Name it with -o (output).`,
    );
  const isOutput = format === 'brat' ? isBratOutput : holdsOnlyPredictions;
  const ours = (overwrite === true || mayRepeat === true) && (await isOutput(output).catch(() => false));
  return { kind: 'folder', overwrite, staging, mayRepeat, replaceable: () => ours };
}

/** Fails now if `writePredictions` would, so that a caller can ask before it loads a model or predicts. */
export async function checkPredictionOutput(options: WriteOptions, task?: TaskName): Promise<void> {
  const { format, output } = options;
  if (task && (task === 'tagging' ? format === 'tsv' : FOR_TAGGERS.includes(format)))
    throw wrongKind(format, task);
  const rules = await rulesFor(options);
  if (output !== undefined) await checkOutput(output, rules);
}

async function* withSpans(rows: AsyncIterable<Predicted>, format: OutputFormat) {
  for await (const { document, prediction } of rows) {
    if (!('spans' in prediction)) throw wrongKind(format, taskOf(prediction));
    yield { document, spans: prediction.spans };
  }
}

/** The text of a format that is one file, in whole lines. */
export async function* formatPredictions(
  rows: AsyncIterable<Predicted>,
  format: OutputFormat,
): AsyncGenerator<string> {
  const pace = pacer();
  let first = true;
  let inexact = 0;
  for await (const row of rows) {
    const { document, prediction } = row;
    if (format === 'jsonl') yield `${formatJsonl(document, prediction)}\n`;
    else if (format === 'csv') yield formatCsv(row, first);
    else if (format === 'conll' && 'spans' in prediction)
      yield formatConll(document, prediction.spans, () => inexact++);
    else if (format === 'tsv' && 'label' in prediction) yield `${formatTsv(prediction)}\n`;
    else if (format === 'tsv' && 'labels' in prediction) yield formatCsv(row, first, '\t');
    else throw wrongKind(format, taskOf(prediction));
    first = false;
    await pace();
  }
  if (inexact > 0)
    emitWarning(
      `In ${inexact} sentence(s), a span ends inside a token. Each token has the tag of the first span that touches it.`,
    );
}

export async function writePredictions(rows: AsyncIterable<Predicted>, options: WriteOptions): Promise<void> {
  const rules = await rulesFor(options);
  const { format, output } = options;
  if (rules.kind === 'file' || output === undefined)
    return writePieces(formatPredictions(rows, format), options);
  await writeWhole(output, rules, async (folder) => {
    if (format === 'brat') return writeBrat(folder, withSpans(rows, format));
    for await (const { document, spans } of withSpans(rows, format))
      await writeAnafora(folder, document, spans);
  });
}
