// Label Studio's tasks. A guess goes in as a prediction, and only an annotation comes back as gold.
import type { Suggestion } from '../../text/document.js';
import { Offsets } from '../../text/offsets.js';
import { formatTarget } from '../gold/markup.js';
import { rangeFromIndices } from '../gold/ranges.js';
import { escapeXml } from '../standoff/anafora-xml.js';

/** The choice by which an annotator says that unmarked text is unknown. */
export const COVERAGE = 'coverage';
export const PARTLY = 'Partly labelled';
export const CONTROL = { from_name: 'label', to_name: 'text' };

function predictionOf({ text, suggested }: Suggestion) {
  const chosen = (choices: string[]) => [{ ...CONTROL, type: 'choices', value: { choices } }];
  if ('labels' in suggested) return { result: suggested.labels.length > 0 ? chosen(suggested.labels) : [] };
  if ('label' in suggested)
    return suggested.label ? { score: suggested.score, result: chosen([suggested.label]) } : { result: [] };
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
    const shown = targets && { target_in_text: target ? formatTarget(text, target) : text };
    // The short exports put the task's own number under "id".
    const data = { text, input_id: id, ...shown };
    const task = { data, predictions: [{ model_version: 'acclimate', ...predictionOf(row) }] };
    yield `${JSON.stringify(task)}${index < rows.length - 1 ? ',' : ''}\n`;
  }
  yield ']\n';
}

/** The labelling interface that these rows' tasks need. */
export function formatLabellingConfig(rows: readonly Suggestion[], labels: readonly string[]): string {
  const control = (tag: 'Label' | 'Choice', name: string, values: readonly string[], more = '') => [
    `<${tag}s name="${name}" toName="text"${more}>`,
    ...values.map((value) => `  <${tag} value="${escapeXml(value).replaceAll('"', '&quot;')}"/>`),
    `</${tag}s>`,
  ];
  const shown = rows.some(({ target }) => target) ? 'target_in_text' : 'text';
  const text = `<Text name="text" value="$${shown}"/>`;
  const [{ suggested }] = rows;
  const choices = control('Choice', 'label', labels, 'labels' in suggested ? ' choice="multiple"' : '');
  const body = 'spans' in suggested ? [...control('Label', 'label', labels), text] : [text, ...choices];
  if (!('label' in suggested)) body.push(...control('Choice', COVERAGE, [PARTLY]));
  return ['<View>', ...body.map((line) => `  ${line}`), '</View>'].join('\n');
}
