import type { Range } from './document.js';
import { countBefore } from './ranges.js';

/** Puts `text` in the place of a range. */
export interface Edit extends Range {
  text: string;
}

function* editsOf(text: string, pattern: RegExp, replace: (found: string) => string): Generator<Edit> {
  for (const { 0: found, index } of text.matchAll(pattern))
    yield { start: index, end: index + found.length, text: replace(found) };
}

/** A range across edits, which lie at `from` on one side and at `to` on the other. It takes in those that it cuts. */
function moved({ start, end }: Range, from: Range[], to: Range[]): Range {
  const past = (index: number, edit: number) => (edit < 0 ? index : index - from[edit].end + to[edit].end);
  const first = countBefore(from.length, (edit) => from[edit].start <= start) - 1;
  const last = countBefore(from.length, (edit) => from[edit].start < end) - 1;
  return {
    start: first >= 0 && start < from[first].end ? to[first].start : past(start, first),
    end: last >= 0 && end < from[last].end ? to[last].end : past(end, last),
  };
}

/** A text that was edited, and the way between its ranges and those of the original. */
export class Rewritten {
  constructor(
    readonly text: string,
    /** What the latest edits were made to, with where they lie there and here. */
    private readonly edited?: { source: Rewritten; there: Range[]; here: Range[] },
  ) {}

  /** The edits are in order, and do not overlap. */
  with(edits: Iterable<Edit>): Rewritten {
    const [there, here]: Range[][] = [[], []];
    let [text, reached] = ['', 0];
    for (const edit of edits) {
      text += this.text.slice(reached, edit.start) + edit.text;
      reached = edit.end;
      there.push(edit);
      here.push({ start: text.length - edit.text.length, end: text.length });
    }
    if (there.length === 0) return this;
    return new Rewritten(text + this.text.slice(reached), { source: this, there, here });
  }

  replacing(pattern: RegExp, replace: (found: string) => string): Rewritten {
    return this.text.search(pattern) < 0 ? this : this.with(editsOf(this.text, pattern, replace));
  }

  toOriginal(range: Range): Range {
    const { edited } = this;
    return edited ? edited.source.toOriginal(moved(range, edited.here, edited.there)) : range;
  }

  fromOriginal(range: Range): Range {
    const { edited } = this;
    return edited ? moved(edited.source.fromOriginal(range), edited.there, edited.here) : range;
  }
}
