import type { LabelledSpan, Range } from '../text/document.js';

export interface Tag {
  type: string;
  prefixed: boolean;
  /** Whether it starts an entity even after a tag of its own type. */
  opens: boolean;
  /** Whether its entity ends with it. */
  closes: boolean;
}

/** Undefined for `O`. A prefix with no type gets the type `_`, as in seqeval. */
export function parseTag(tag: string): Tag | undefined {
  if (tag === 'O' || tag === 'o') return undefined;
  const match = /^([BIESLUM])-(.+)$/i.exec(tag) ?? /^([BI])_(.+)$/.exec(tag) ?? /^([BIES])$/.exec(tag);
  if (!match) return { type: tag, prefixed: false, opens: true, closes: true };
  const prefix = match[1].toUpperCase();
  return {
    type: match.at(2) ?? '_',
    prefixed: true,
    opens: 'BSU'.includes(prefix),
    closes: 'ELSU'.includes(prefix),
  };
}

/** Gathers a sentence's entities as seqeval's default mode does, so that BIO, IOB1 and BIOES read right. */
export class EntityCollector {
  readonly spans: LabelledSpan[] = [];
  #open: LabelledSpan | undefined;

  add(word: Range, tag: Tag | undefined): void {
    if (tag && !tag.opens && this.#open?.label === tag.type) this.#open.end = word.end;
    else if (tag) this.spans.push((this.#open = { start: word.start, end: word.end, label: tag.type }));
    if (!tag || tag.closes) this.#open = undefined;
  }
}
