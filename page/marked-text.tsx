import { colourOf, useLesson } from './lesson.js';
import { overlaps } from './selection.js';
import type { LabelledSpan, Range } from './server.js';

interface Props {
  text: string;
  spans?: LabelledSpan[] | undefined;
  /** What a classifier is asked about, or what is selected. */
  target?: Range | undefined;
  selected?: Range | undefined;
}

/** Its text is exactly `text`, in inline parts, so that letters join and run as they would unmarked. Names come by CSS. */
export function MarkedText({ text, spans = [], target, selected }: Props) {
  const { types } = useLesson().state;
  function plain(start: number, end: number) {
    const inner = [target, selected]
      .flatMap((range) => (range ? [range.start, range.end] : []))
      .filter((at) => start < at && at < end);
    const cuts = [start, ...new Set(inner.sort((a, b) => a - b)), end];
    return cuts.slice(1).map((to, index) => {
      const part = { start: cuts[index], end: to };
      const kind =
        selected && overlaps(selected, part)
          ? 'selected'
          : target && overlaps(target, part)
            ? 'target'
            : undefined;
      return kind ? <span class={kind}>{text.slice(part.start, to)}</span> : text.slice(part.start, to);
    });
  }
  let reached = 0;
  const parts = spans.flatMap(({ start: own, end, label }) => {
    const [from, start] = [reached, Math.max(own, reached)];
    if (end <= start) return [];
    reached = end;
    return [
      plain(from, start),
      <mark data-label={label} style={colourOf(types, label)}>
        {plain(start, end)}
      </mark>,
    ];
  });
  return (
    <>
      {parts}
      {plain(reached, text.length)}
    </>
  );
}
