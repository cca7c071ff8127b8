import { partsOf } from '../../formats/index.js';
import type { Side } from '../../scoring/confusion.js';
import type { LabelledSpan } from '../../text/document.js';

function labelsByExtent(spans: readonly LabelledSpan[]): Map<string, Set<string>> {
  const labels = new Map<string, Set<string>>();
  for (const span of spans) {
    const extent = partsOf(span)
      .map(({ start, end }) => `${start},${end}`)
      .join(';');
    labels.set(extent, (labels.get(extent) ?? new Set<string>()).add(span.label));
  }
  return labels;
}

/** Compares sets of (extent, label). Spans of one extent whose labels differ are paired as a confusion. */
export function* pairSpans(
  gold: readonly LabelledSpan[],
  predicted: readonly LabelledSpan[],
): Generator<[gold: Side, predicted: Side]> {
  const predictedAt = labelsByExtent(predicted);
  for (const [extent, labels] of labelsByExtent(gold)) {
    const offered = predictedAt.get(extent) ?? new Set();
    const missed: string[] = [];
    for (const label of labels) {
      if (offered.delete(label)) yield [label, label];
      else missed.push(label);
    }
    for (const label of missed.sort()) {
      const instead = [...offered].sort().at(0);
      if (instead !== undefined) offered.delete(instead);
      yield [label, instead ?? null];
    }
  }
  for (const labels of predictedAt.values()) for (const label of labels) yield [null, label];
}

/** The predictions that touch marked text. Partial gold says nothing about the others. */
export function touchingMarked(
  predicted: readonly LabelledSpan[],
  marked: readonly LabelledSpan[],
  textLength: number,
): LabelledSpan[] {
  const isMarked = new Uint8Array(textLength);
  for (const { start, end } of marked.flatMap(partsOf)) isMarked.fill(1, start, end);
  return predicted.filter((span) =>
    partsOf(span).some(({ start, end }) => isMarked.subarray(start, end).includes(1)),
  );
}

/** As IO tags would have them: spans of one type with only white space between them are one. */
export function joinedRuns(spans: readonly LabelledSpan[], text: string): LabelledSpan[] {
  const runs: LabelledSpan[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = runs.at(-1);
    if (last?.label === span.label && last.end <= span.start && !text.slice(last.end, span.start).trim())
      last.end = span.end;
    else runs.push({ ...span });
  }
  return runs;
}
