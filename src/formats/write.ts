import { z } from 'zod';
import { emitWarning } from '../errors.js';
import { parseOptions } from '../options.js';
import { checkOutput, type OutputRules, writeWhole } from '../output.js';
import { pacer } from '../pace.js';
import type { Answered, Document, LabelledSpan, TaskName } from '../text/document.js';
import { formatConll } from './conll/write.js';
import { unstorable, wrongOption } from './faults.js';
import { formatJsonl } from './jsonl.js';
import { type Destination, writePieces } from './sinks.js';
import { holdsOnlyPredictions, writeAnafora } from './standoff/anafora.js';
import { isBratOutput, writeBrat } from './standoff/brat.js';
import { formatCsv } from './table/sheet.js';

export const OUTPUT_FORMATS = ['jsonl', 'csv', 'conll', 'brat', 'anafora', 'tsv'] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

export type WriteOptions = Destination & { format: OutputFormat };

export const outputShape = { output: z.string().min(1).optional(), overwrite: z.boolean().optional() };

const optionsSchema = z.object({ format: z.enum(OUTPUT_FORMATS), ...outputShape });

const KINDS = { tagging: 'tagger', classification: 'classifier', 'multi-label': 'multi-label classifier' };

function checkKind(format: OutputFormat, task: TaskName): void {
  if (format === 'jsonl' || format === 'csv' || (format === 'tsv') !== (task === 'tagging')) return;
  const cause = `holds ${format === 'tsv' ? 'labels' : 'spans'}, and this model is a ${KINDS[task]}`;
  const others = format === 'tsv' ? 'csv, conll, brat or anafora' : 'csv or tsv';
  throw wrongOption(`The format ${format} ${cause}. Use --format jsonl, ${others}.`);
}

/** None for a classifier's prediction, which the format must then be able to hold. */
function spansIn({ prediction: said }: Answered, format: OutputFormat): LabelledSpan[] {
  checkKind(format, 'spans' in said ? 'tagging' : 'labels' in said ? 'multi-label' : 'classification');
  return 'spans' in said ? said.spans : [];
}

async function rulesFor(options: WriteOptions): Promise<OutputRules> {
  const { format, output, overwrite } = parseOptions(optionsSchema, options);
  const { staging, mayRepeat } = options;
  if (format !== 'anafora' && format !== 'brat') return { kind: 'file', overwrite, staging, mayRepeat };
  if (!output) throw wrongOption(`The format ${format} is a folder of files. Name it with -o (output).`);
  const isOutput = format === 'brat' ? isBratOutput : holdsOnlyPredictions;
  const ours = (overwrite === true || mayRepeat === true) && (await isOutput(output).catch(() => false));
  return { kind: 'folder', overwrite, staging, mayRepeat, replaceable: () => ours };
}

/** Fails now if `writePredictions` would, so that a caller can ask before it loads a model or predicts. */
export async function checkPredictionOutput(options: WriteOptions, task?: TaskName): Promise<void> {
  if (task) checkKind(options.format, task);
  const rules = await rulesFor(options);
  if (options.output !== undefined) await checkOutput(options.output, rules);
}

/** The text of a format that is one file, in whole lines. */
export async function* formatPredictions(rows: AsyncIterable<Answered>, format: OutputFormat) {
  const pace = pacer();
  let [written, inexact] = [0, 0];
  for await (const row of rows) {
    const [{ document, prediction }, spans] = [row, spansIn(row, format)];
    if (format === 'jsonl') yield formatJsonl(document, prediction);
    else if (format === 'conll') yield formatConll(document, spans, () => inexact++);
    else if (format === 'csv' || !('label' in prediction))
      yield formatCsv(row, written++ === 0, format === 'csv' ? ',' : '\t');
    else if (prediction.label === null) yield '\n';
    else if (/^[^\t\r\n]+$/.test(prediction.label)) yield `${prediction.label}\n`;
    else throw unstorable('A label is empty, or holds a tab or line break', 'TSV');
    await pace();
  }
  const rule = 'Each token has the tag of the first span that touches it.';
  if (inexact > 0) emitWarning(`In ${inexact} sentence(s), a span ends inside a token. ${rule}`);
}

export async function writePredictions(rows: AsyncIterable<Answered>, options: WriteOptions): Promise<void> {
  const rules = await rulesFor(options);
  const { format, output } = options;
  if (rules.kind === 'file' || !output) return writePieces(formatPredictions(rows, format), options);
  async function* tagged(): AsyncGenerator<[Document, LabelledSpan[]]> {
    for await (const row of rows) yield [row.document, spansIn(row, format)];
  }
  await writeWhole(output, rules, async (folder) => {
    if (format === 'brat') return writeBrat(folder, tagged());
    for await (const [document, spans] of tagged()) await writeAnafora(folder, document, spans);
  });
}
