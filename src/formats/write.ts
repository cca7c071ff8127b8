import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import { parseOptions } from '../options.js';
import { checkOutput, type OutputRules, writeWhole } from '../output.js';
import type { ClassifierPrediction, Document, TaggerPrediction } from '../text/document.js';
import { holdsOnlyPredictions, writeAnafora } from './anafora.js';
import { formatJsonl } from './jsonl.js';
import { pacer } from './pace.js';
import { writeToFile, writeToStdout } from './sinks.js';
import { formatTsv } from './tsv.js';

export const OUTPUT_FORMATS = ['jsonl', 'anafora', 'tsv'] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

export interface PredictedRow {
  document: Document;
  prediction: TaggerPrediction | ClassifierPrediction;
}

export interface WriteOptions {
  format: OutputFormat;
  /** Standard output if absent. */
  output?: string | undefined;
  overwrite?: boolean | undefined;
}

export const outputShape = { output: z.string().min(1).optional(), overwrite: z.boolean().optional() };

const optionsSchema = z.object({ format: z.enum(OUTPUT_FORMATS), ...outputShape });

function wrongKind(format: 'anafora' | 'tsv'): AcclimateError {
  const message =
    format === 'anafora'
      ? 'The format anafora holds spans, and this model is a classifier. Use --format jsonl or tsv.'
      : 'The format tsv holds a label for each input, and this model is a tagger. Use --format jsonl or anafora.';
  return new AcclimateError('OPTION_INVALID', message);
}

async function rulesFor(options: WriteOptions): Promise<OutputRules> {
  const { format, output, overwrite } = parseOptions(optionsSchema, options);
  if (format !== 'anafora') return { kind: 'file', overwrite };
  if (output === undefined) {
    throw new AcclimateError(
      'OPTION_INVALID',
      'The format anafora is a folder of files. Name it with -o (output).',
    );
  }
  const ours = overwrite === true && (await holdsOnlyPredictions(output).catch(() => false));
  return { kind: 'folder', overwrite, replaceable: () => ours };
}

/** Fails now if `writePredictions` would, so that a caller can ask before it loads a model or predicts. */
export async function checkPredictionOutput(
  options: WriteOptions,
  task?: 'tagging' | 'classification',
): Promise<void> {
  if (options.format === 'anafora' && task === 'classification') throw wrongKind('anafora');
  if (options.format === 'tsv' && task === 'tagging') throw wrongKind('tsv');
  const rules = await rulesFor(options);
  if (options.output !== undefined) await checkOutput(options.output, rules);
}

async function* linesOf(rows: AsyncIterable<PredictedRow>, format: OutputFormat): AsyncGenerator<string> {
  const pace = pacer();
  for await (const { document, prediction } of rows) {
    if (format === 'jsonl') yield `${formatJsonl(document, prediction)}\n`;
    else if ('spans' in prediction) throw wrongKind('tsv');
    else yield `${formatTsv(prediction)}\n`;
    await pace();
  }
}

export async function writePredictions(
  rows: AsyncIterable<PredictedRow>,
  options: WriteOptions,
): Promise<void> {
  const rules = await rulesFor(options);
  const { format, output } = options;
  if (output === undefined) return writeToStdout(linesOf(rows, format));
  await writeWhole(output, rules, async (temporary) => {
    if (format !== 'anafora') return writeToFile(temporary, linesOf(rows, format));
    for await (const { document, prediction } of rows) {
      if (!('spans' in prediction)) throw wrongKind('anafora');
      await writeAnafora(temporary, document, prediction.spans);
    }
  });
}
