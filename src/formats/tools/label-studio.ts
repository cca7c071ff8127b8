// Label Studio's tasks. A guess goes in as a prediction, and only an annotation comes back as gold.
import { z } from 'zod';
import { AcclimateError } from '../../errors.js';
import type { Suggestion } from '../../text/document.js';
import { Offsets } from '../../text/offsets.js';
import { escapeXml } from '../standoff/anafora-xml.js';
import { formatTarget } from '../gold/markup.js';
import { rangeFromIndices } from '../gold/ranges.js';
import { check, nameOf, type RecordPlace } from '../gold/entry.js';

/** The choice by which an annotator says that unmarked text is unknown. */
const COVERAGE = 'coverage';
export const PARTLY = 'Partly labelled';
const CONTROL = { from_name: 'label', to_name: 'text' };

function predictionOf({ text, suggested }: Suggestion) {
  if (!('spans' in suggested))
    return {
      score: suggested.score,
      result: [{ ...CONTROL, type: 'choices', value: { choices: [suggested.label] } }],
    };
  const offsets = new Offsets(text);
  const result = suggested.spans.map((span, index) => ({
    id: `span${index}`,
    ...CONTROL,
    type: 'labels',
    value: { ...rangeFromIndices(span, offsets), text: span.text, labels: [span.label], score: span.score },
  }));
  return { result };
}

export function* formatTasks(rows: readonly Suggestion[]): Generator<string> {
  const targets = rows.some(({ target }) => target);
  yield '[\n';
  for (const [index, row] of rows.entries()) {
    const { id, text, target } = row;
    // The short exports put the task's own number under "id".
    const data = {
      text,
      input_id: id,
      ...(targets && { target_in_text: target ? formatTarget(text, target) : text }),
    };
    const task = { data, predictions: [{ model_version: 'acclimate', ...predictionOf(row) }] };
    yield `${JSON.stringify(task)}${index < rows.length - 1 ? ',' : ''}\n`;
  }
  yield ']\n';
}

/** The labelling interface that these rows' tasks need. */
export function formatLabellingConfig(rows: readonly Suggestion[], labels: readonly string[]): string {
  const control = (tag: 'Label' | 'Choice', name: string, values: readonly string[]) => [
    `<${tag}s name="${name}" toName="text">`,
    ...values.map((value) => `  <${tag} value="${escapeXml(value).replaceAll('"', '&quot;')}"/>`),
    `</${tag}s>`,
  ];
  const shown = rows.some(({ target }) => target) ? 'target_in_text' : 'text';
  const text = `<Text name="text" value="$${shown}"/>`;
  const body = rows.some(({ suggested }) => 'spans' in suggested)
    ? [...control('Label', 'label', labels), text, ...control('Choice', COVERAGE, [PARTLY])]
    : [text, ...control('Choice', 'label', labels)];
  return ['<View>', ...body.map((line) => `  ${line}`), '</View>'].join('\n');
}

const annotation = z.object({
  was_cancelled: z.boolean().nullish(),
  ground_truth: z.boolean().nullish(),
  updated_at: z.unknown().optional(),
  result: z.array(
    z.object({
      from_name: z.string().nullish(),
      value: z.looseObject({ choices: z.array(z.string()).optional() }).nullish(),
    }),
  ),
});
const taskSchema = z.object({ annotations: z.array(annotation).nullish() });

/** A task's gold. `control` is the name of the one to read, where the interface has several. */
export function annotatedGold(
  task: unknown,
  place: RecordPlace,
  control: string | undefined,
  note: (message: string) => void,
) {
  const { annotations } = check(taskSchema, task, place, "Label Studio's export as JSON");
  const rank = ({ ground_truth, updated_at }: z.output<typeof annotation>) =>
    (ground_truth ? '1' : '0') + (typeof updated_at === 'string' ? updated_at : '');
  const submitted = (annotations ?? []).filter(({ was_cancelled }) => !was_cancelled);
  if (submitted.length === 0) return {};
  if (submitted.length > 1)
    note('Where a task has several annotations, its ground truth or else the latest was read.');
  const { result } = submitted.reduce((best, other) => (rank(other) >= rank(best) ? other : best));
  const partly = result.some(
    ({ from_name, value }) => from_name === COVERAGE && value?.choices?.includes(PARTLY),
  );
  const wanted = result.filter(({ from_name }) =>
    control === undefined ? from_name !== COVERAGE : from_name === control || from_name === CONTROL.from_name,
  );
  const spans = wanted.flatMap(({ value }) => (value && 'labels' in value ? [value] : []));
  // A choice with offsets is about one span.
  const choices = wanted.flatMap(({ value }) => (value && !('start' in value) ? (value.choices ?? []) : []));
  if (choices.length > 1) {
    const message =
      `The annotation of ${nameOf(place)} has several choices. ` +
      'Name the one to read with --label-column (labelColumn).';
    throw new AcclimateError('INPUT_INVALID', message, place.origin);
  }
  if (
    spans.length + choices.length === 0 &&
    result.some(({ value, from_name }) => value && from_name !== COVERAGE)
  ) {
    note('An annotation holds results, but none that is read (Labels or Choices), so its task has no gold.');
    return {};
  }
  return {
    spans: spans.length > 0 || choices.length === 0 ? spans : undefined,
    label: choices.at(0),
    complete: partly ? false : undefined,
  };
}
