// What gold, a correction or a prediction says of a document, in any task's form.
import type { LabelledSpan } from './document.js';

/** The label of what is no entity, or no cue. */
export const OUTSIDE = 'O';

/** A span that is known only to have one of several labels, of which one may be `O`. */
export interface OpenSpan extends LabelledSpan {
  alternatives?: readonly string[];
}

/** What is taken to be true of a document. With `complete: false`, or with none of the others, the rest is left open. */
export interface Labels {
  spans?: OpenSpan[] | undefined;
  label?: string | undefined;
  labels?: string[] | undefined;
  complete?: boolean | undefined;
  covers?: string[] | undefined;
}

/** Whether a name is known to be absent wherever it is not given. */
export const isCovered = ({ complete, covers }: Labels, name: string, respell = (own: string) => own) =>
  complete !== false && (covers?.some((own) => respell(own) === name) ?? true);

export const hasLabels = ({ spans, label, labels }: Partial<Record<keyof Labels, unknown>>) =>
  (spans ?? label ?? labels) !== undefined;

/** Each span, class or label. Two answers to one question have the same `place`. */
export function answersIn({ spans = [], label, labels = [] }: Labels) {
  const answers: { place: string; label: string; alternatives?: readonly string[] }[] = [
    ...spans.map((span) => ({ ...span, place: `${span.start}:${span.end}` })),
    ...labels.map((each) => ({ place: each, label: each })),
  ];
  return label === undefined ? answers : [...answers, { place: '', label }];
}

export const namesIn = (labels: Labels) => answersIn(labels).map(({ label }) => label);

export function renamedIn(
  { spans, label, labels, covers }: Labels,
  rename: (name: string) => string,
): Labels {
  return {
    ...(spans && { spans: spans.map((span) => ({ ...span, label: rename(span.label) })) }),
    ...(label !== undefined && { label: rename(label) }),
    ...(labels && { labels: [...new Set(labels.map(rename))] }),
    ...(covers && { covers: covers.map(rename) }),
  };
}

/** Without the names that are not `wanted`. A class that is not leaves no labels at all. */
export function keptIn({ spans, label, labels }: Labels, wanted: (name: string) => boolean): Labels {
  return {
    spans: spans?.filter((span) => span.label === OUTSIDE || wanted(span.label)),
    label: label !== undefined && wanted(label) ? label : undefined,
    labels: labels?.filter(wanted),
  };
}
