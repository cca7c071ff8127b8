// Label Studio's exports. Predictions, drafts and skipped tasks are not gold.
import { z } from 'zod';
import { check } from '../gold/entry.js';
import {
  type Fields,
  type Gold,
  isFields,
  plainGold,
  refuse,
  type RowContext,
  type Tool,
} from '../gold/fields.js';
import { flagOf } from '../names.js';
import { CONTROL, COVERAGE, PARTLY } from './label-studio-tasks.js';

/** A task that was imported as a file holds only the file's address. */
const ADDRESS =
  /^(\/(data|storage-data|tasks)\/|upload\/\d|(s3|gs|azure-blob):\/\/)\S+$|^https?:\/\/\S+\.txt(\?\S*)?$/;

function withText(data: Fields, context: RowContext): Fields {
  const strings = Object.values(data).filter((value) => typeof value === 'string');
  const text = data.text ?? (strings.length === 1 ? strings[0] : undefined);
  if (typeof text !== 'string' || !ADDRESS.test(text) || context.textColumn !== undefined)
    return { ...data, text };
  throw refuse(
    context,
    (row) =>
      `The text of ${row} is the path of a file, which Label Studio leaves out of its export. ` +
      "Put each file's text in place of its path.",
  );
}

const annotation = z.object({
  was_cancelled: z.boolean().nullish(),
  skipped: z.boolean().nullish(),
  ground_truth: z.boolean().nullish(),
  updated_at: z.unknown().optional(),
  result: z
    .array(
      z.object({
        from_name: z.string().nullish(),
        value: z.looseObject({ choices: z.array(z.string()).optional() }).nullish(),
      }),
    )
    .default([]),
});
const taskSchema = z.object({
  annotations: z.array(annotation).nullish(),
  completions: z.array(annotation).nullish(),
});

const timeOf = (time: unknown) => (typeof time === 'string' ? time : '');

/** `labelColumn` is the name of the control to read, where the interface has several. */
function goldOf({ result }: z.output<typeof annotation>, context: RowContext): Gold {
  const partly = result.some(
    ({ from_name, value }) => from_name === COVERAGE && value?.choices?.includes(PARTLY),
  );
  const results = result.filter(({ from_name, value }) => value && from_name !== COVERAGE);
  const names = results.map(({ from_name }) => from_name ?? '?');
  const control = names[context.named.find('label', names)] ?? CONTROL.from_name;
  const wanted = results.filter(
    ({ from_name }) => context.labelColumn === undefined || from_name === control,
  );
  const spans = wanted.flatMap(({ value }) => (value && 'labels' in value ? [value] : []));
  // A choice with offsets is about one span.
  const choices = wanted.flatMap(({ value }) =>
    value?.choices?.length && !('start' in value) ? [value.choices] : [],
  );
  if (choices.length > 1)
    throw refuse(
      context,
      (row) => `Several controls of ${row} have choices. Name the one to read with ${flagOf('label')}.`,
    );
  if (spans.length + choices.length === 0 && results.length > 0) {
    context.note(
      'An annotation holds results, but none that is read (Labels or Choices), so its task has no gold.',
    );
    return {};
  }
  return {
    spans: spans.length > 0 || choices.length === 0 ? spans : undefined,
    label: choices.at(0),
    complete: partly ? false : undefined,
  };
}

export const labelStudio: Tool = {
  wrote: ({ text, data }) => text === undefined && isFields(data),
  data: ({ data }, context) => withText(data as Fields, context),
  annotations(_, context, row) {
    const { annotations, completions } = check(taskSchema, row, context, "Label Studio's export as JSON");
    return (annotations ?? completions ?? [])
      .filter(({ was_cancelled, skipped }) => !was_cancelled && !skipped)
      .map((each) => ({
        ...goldOf(each, context),
        rank: (each.ground_truth ? '1' : '0') + timeOf(each.updated_at),
      }));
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
    return [
      {
        spans: spans ?? (label == null ? [] : undefined),
        // It never joins its choices.
        label: typeof label === 'string' ? [label] : label,
        complete: coverage === PARTLY ? false : undefined,
        rank,
      },
    ];
  },
};
