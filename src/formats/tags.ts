import type { LabelledSpan, Range } from '../text/document.js';

export interface Tag {
  type: string;
  /** Whether it states its position in the entity, before its type or after. */
  prefixed: boolean;
  /** Whether it starts an entity even after a tag of its own type. */
  opens: boolean;
  /** Whether its entity ends with it. */
  closes: boolean;
}

const isOutside = (tag: string) => tag === 'O' || tag === 'o';

function splitPrefix(tag: string) {
  const match = /^([BIESLUM])-(.+)$/i.exec(tag) ?? /^([BI])_(.+)$/.exec(tag) ?? /^([BIES])$/.exec(tag);
  return match ? { position: match[1].toUpperCase(), type: match.at(2) ?? '_' } : undefined;
}

function splitSuffix(tag: string) {
  const match = /^(.+)[-_]([BIESLUM])$/.exec(tag);
  return match ? { position: match[2], type: match[1] } : undefined;
}

/**
 * Whether a set of tags puts the position last, as in `PER-B`. `Hepatitis-B` only looks so: it takes a type
 * with both `-B` and `-I`, or else a set in which every tag ends so and is in capitals.
 */
export function hasSuffixes(tags: Iterable<string>): boolean {
  const inside = [...new Set(tags)].filter((tag) => !isOutside(tag));
  const suffixed = inside.flatMap((tag) => splitSuffix(tag) ?? []);
  if (suffixed.length <= inside.filter(splitPrefix).length) return false;
  const opened = new Set(suffixed.filter(({ position }) => position === 'B').map(({ type }) => type));
  if (suffixed.some(({ position, type }) => position === 'I' && opened.has(type))) return true;
  return suffixed.length === inside.length && suffixed.every(({ type }) => /^[A-Z][A-Z_-]*$/.test(type));
}

/**
 * Undefined for `O`. A prefix with no type gets the type `_`, as in seqeval. Where other tags of the same model
 * or file are at hand, give what `hasSuffixes` says of them: one tag alone is weak evidence.
 */
export function parseTag(
  tag: string,
  suffixed = splitSuffix(tag) !== undefined && hasSuffixes([tag]),
): Tag | undefined {
  if (isOutside(tag)) return undefined;
  const parts = suffixed ? splitSuffix(tag) : splitPrefix(tag);
  if (!parts) return { type: tag, prefixed: false, opens: true, closes: true };
  const { position, type } = parts;
  return { type, prefixed: true, opens: 'BSU'.includes(position), closes: 'ELSU'.includes(position) };
}

/** Reads the whole set of a model's tags. */
export function parseTags(tags: readonly string[]): (Tag | undefined)[] {
  const suffixed = hasSuffixes(tags);
  return tags.map((tag) => parseTag(tag, suffixed));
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
