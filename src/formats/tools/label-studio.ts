// Label Studio's exports. Predictions, drafts and skipped tasks are not gold.
import { z } from 'zod';
import { refuse } from '../faults.js';
import { check, type Fields, isFields } from '../gold/entry.js';
import { type Gold, plainGold, type RowContext, type Tool } from '../gold/fields.js';
import { flagOf } from '../names.js';
import { CONTROL, COVERAGE, PARTLY } from './label-studio-tasks.js';

/** A task that was imported as a file holds only the file's address. */
const ADDRESS =
  /^(\/(data|storage-data|tasks)\/|upload\/\d|(s3|gs|azure-blob):\/\/)\S+$|^https?:\/\/\S+\.txt(\?\S*)?$/;

function withText(data: Fields, context: RowContext): Fields {
  const strings = Object.values(data).filter((value) => typeof value === 'string');
  const text = data.text ?? (strings.length === 1 ? strings[0] : undefined);
  if (typeof text !== 'string' || !ADDRESS.test(text) || context.textColumn) return { ...data, text };
  const cause = 'The text of this row is the path of a file, which Label Studio leaves out of its export.';
  throw refuse(`${cause} Put each file's text in place of its path.`, context);
}

const flag = z.boolean().nullish();
const value = z.looseObject({ choices: z.array(z.string()).optional() }).nullish();
const result = z.array(z.object({ from_name: z.string().nullish(), value })).default([]);
const annotation = z.looseObject({ was_cancelled: flag, skipped: flag, ground_truth: flag, result });
const submitted = z.array(annotation).nullish();
const taskSchema = z.object({ annotations: submitted, completions: submitted });

const timeOf = (time: unknown) => (typeof time === 'string' ? time : '');

/** `labelColumn` is the name of the control to read, where the interface has several. */
function goldOf({ result }: z.output<typeof annotation>, context: RowContext): Gold {
  const partly = result.some((each) => each.from_name === COVERAGE && each.value?.choices?.includes(PARTLY));
  const results = result.filter(({ from_name, value }) => value && from_name !== COVERAGE);
  const names = results.map(({ from_name }) => from_name ?? '?');
  const control = context.labelColumn && (context.named.pick('label', names) ?? CONTROL.from_name);
  const values = results.flatMap(({ from_name, value }) =>
    value && (!control || from_name === control) ? [value] : [],
  );
  const spans = values.filter((value) => 'labels' in value);
  // A choice with offsets is about one span.
  const choices = values.filter((value) => value.choices?.length && !('start' in value));
  const remedy = `Name the one to read with ${flagOf('label')}.`;
  if (choices.length > 1) throw refuse(`Several controls of this row have choices. ${remedy}`, context);
  if (spans.length + choices.length === 0 && results.length > 0) {
    context.note('An annotation has results, but no Labels or Choices to read, so it gives no gold.');
    return {};
  }
  const [label, complete] = [choices.at(0)?.choices, partly ? false : undefined];
  return { spans: spans.length > 0 || !label ? spans : undefined, label, complete };
}

export const labelStudio: Tool = {
  wrote: ({ text, data }) => text === undefined && isFields(data),
  data: ({ data }, context) => withText(data as Fields, context),
  annotations(_, context, row) {
    const { annotations, completions } = check(taskSchema, row, context, "Label Studio's export as JSON");
    const kept = (annotations ?? completions ?? []).filter((each) => !each.was_cancelled && !each.skipped);
    const rankOf = (each: (typeof kept)[number]) => (each.ground_truth ? '1' : '0') + timeOf(each.updated_at);
    return kept.map((each) => ({ ...goldOf(each, context), rank: rankOf(each) }));
  },
};

/** JSON-MIN and CSV have a row for each annotation, and leave out the label of one that marks nothing. */
export const labelStudioShort: Tool = {
  wrote: (row) => 'annotation_id' in row,
  data: (row, context) => ('text' in row ? withText(row, context) : row),
  annotations(fields, context) {
    const { annotation_id: number, updated_at: time, coverage } = fields;
    if (!number) return [];
    const { spans, label } = plainGold(fields, context);
    const rank = `0${timeOf(time)} ${JSON.stringify(number).padStart(20)}`;
    const complete = coverage === PARTLY ? false : undefined;
    // It never joins its choices.
    const choices = typeof label === 'string' ? [label] : label;
    return [{ spans: spans ?? (label == null ? [] : undefined), label: choices, complete, rank }];
  },
};
