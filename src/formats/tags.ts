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

/** A tag as a type of its own, whatever it looks like. */
export function wholeTag(tag: string): Tag | undefined {
  return isOutside(tag) ? undefined : { type: tag, prefixed: false, opens: true, closes: true };
}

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
  const parts = suffixed ? splitSuffix(tag) : splitPrefix(tag);
  if (!parts) return wholeTag(tag);
  const { position, type } = parts;
  return { type, prefixed: true, opens: 'BSU'.includes(position), closes: 'ELSU'.includes(position) };
}

/** Reads the whole set of a model's tags. Among parts of speech, `S` and `E` are not positions. */
export function parseTags(tags: readonly string[]): (Tag | undefined)[] {
  const suffixed = hasSuffixes(tags);
  const parsed = tags.map((tag) => parseTag(tag, suffixed));
  const placed = parsed.filter((tag) => tag?.prefixed);
  if (placed.some((tag) => tag?.type !== '_') || placed.length >= tags.length / 3) return parsed;
  return tags.map(wholeTag);
}

/**
 * The tag of a set that marks what is in no entity. Null for parts of speech, which have none, and whose `X` is
 * a real one. Undefined where the names do not tell, as with `LABEL_0` and `LABEL_1`.
 */
export function outsideOf(tags: readonly string[]): string | null | undefined {
  const usual = tags.find(isOutside);
  if (usual !== undefined) return usual;
  const parsed = parseTags(tags);
  const bare = tags.filter((tag, at) => !parsed[at]?.prefixed && !/^([<[].+[>\]]|pad|M)$/i.test(tag));
  if (parsed.some((tag) => tag?.prefixed) && bare.length <= 1) return bare.at(0) ?? null;
  if (bare.some((tag) => /^(NOUN|VERB|NN|VB)$/.test(tag))) return null;
  const areNumbers = bare.includes('1');
  return bare.find((tag) => /^(out|outside)$/i.test(tag) || (tag === '0' && !areNumbers));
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
