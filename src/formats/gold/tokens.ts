// Tokens to a text, and their tags to spans.
import { AcclimateError, type Place } from '../../errors.js';
import { pacer } from '../../pace.js';
import type { LabelledSpan, Range } from '../../text/document.js';
import { LIMITS } from '../limits.js';
import { EntityCollector, hasSuffixes, parseTag, type Tag } from '../tags.js';
import type { Reading } from '../types.js';
import type { Entry } from './entry.js';
import { COUNTS } from './ranges.js';

/** Tokens, as a text in which one space joins them. */
export class Sentence {
  text = '';
  readonly words: Range[] = [];

  constructor(readonly place: Place) {}

  add(word: string): Range {
    this.text += this.words.length === 0 ? word : ` ${word}`;
    const range = { start: this.text.length - word.length, end: this.text.length };
    if (this.words.push(range) <= LIMITS.sentenceTokens && this.text.length <= LIMITS.documentBytes)
      return range;
    const message =
      `A sentence may have ${LIMITS.sentenceTokens} tokens and ${LIMITS.documentBytes} characters. ` +
      'Split it; in CoNLL, a blank line ends a sentence.';
    throw new AcclimateError('LIMIT_EXCEEDED', message, this.place);
  }
}

/** What could hardly be anything but a tag. */
export const isTag = (cell: unknown) =>
  typeof cell === 'string' && /^(O|[BIESLUM]-\S.*|[BI]_\S+|\S+[-_][BI]|[A-Z]+-[ES])$/.test(cell);

/** spaCy's mark for a token that nobody labelled, and those of Hugging Face. */
const UNKNOWN = /^(-|_|-1|-100|)$/;
const PART_OF_SPEECH = /^(NOUN|VERB|PROPN|NNP?S?|VB[DGNPZ]?|N|V)$/;
const NUMBER = /^\d+$/;

type Meaning = Tag | 'outside' | 'unknown' | { fault: string };

/** What each of a file's tags means. `counts` are by the tag as it is written. */
function meaningsOf(counts: Map<string, number>, labelNames: readonly string[] | undefined) {
  const nameOf = (tag: string) => (NUMBER.test(tag) ? (labelNames?.[Number(tag)] ?? tag) : tag);
  const names = [...counts.keys()].map(nameOf).filter((name) => !UNKNOWN.test(name) && !NUMBER.test(name));
  const suffixed = hasSuffixes(names);
  const hasOutside = names.some((name) => !parseTag(name)) || counts.has('0');
  const isSpeech = names.some((name) => PART_OF_SPEECH.test(name));
  let lead = 0;
  for (const [tag, count] of counts) {
    const parsed =
      UNKNOWN.test(tag) || NUMBER.test(nameOf(tag)) ? undefined : parseTag(nameOf(tag), suffixed);
    if (parsed) lead += parsed.prefixed ? count : -count;
  }
  const runs = lead < 0 && hasOutside && !isSpeech;
  const meaningOf = (name: string): Meaning => {
    if (UNKNOWN.test(name))
      return hasOutside || names.length === 0 || name.length > 1 ? 'unknown' : 'outside';
    if (name === '0' && names.length > 0) return 'outside';
    if (NUMBER.test(name)) {
      const fault = labelNames
        ? `is past the ${labelNames.length} names. Give them all`
        : 'is a number. Give the names';
      return { fault: `${fault}, in order, with --label-names O B-PER … (labelNames).` };
    }
    const tag = parseTag(name, suffixed);
    if (tag && runs) return { type: name, prefixed: false, opens: false, closes: false };
    if (tag && !tag.prefixed && lead >= 0 && !isSpeech)
      return { fault: 'has no prefix, unlike the others. Write it as O, or with its B- or I-.' };
    return tag ?? 'outside';
  };
  return { runs, meanings: new Map([...counts.keys()].map((tag) => [tag, meaningOf(nameOf(tag))])) };
}

/** Gives one file's entries their spans, since only all of its tags show what kind they are. */
export async function readTags(entries: Entry[], { labelNames, signal }: Reading): Promise<void> {
  if (!entries.some(({ tagged }) => tagged)) return;
  const pace = pacer(signal);
  const counts = new Map<string, number>();
  for (const entry of entries) {
    const { text = '', label = entry.labels?.join() } = entry;
    // The list of a text of one word looks like a class.
    if (!entry.tagged && label !== undefined && isTag(label) && /^\S+$/.test(text)) {
      entry.tagged = { tags: [label], tokens: [{ start: 0, end: text.length }] };
      entry.label = entry.labels = undefined;
    }
    for (const tag of entry.tagged?.tags ?? []) counts.set(tag, (counts.get(tag) ?? 0) + 1);
    await pace();
  }
  const { runs, meanings } = meaningsOf(counts, labelNames);
  for (const entry of entries) {
    if (!entry.tagged) continue;
    const { tags, tokens, lines } = entry.tagged;
    const entities = new EntityCollector();
    const outside: LabelledSpan[] = [];
    let unknown = 0;
    for (const [index, token] of tokens.entries()) {
      const meaning = meanings.get(tags[index]) ?? 'unknown';
      if (typeof meaning === 'object' && 'fault' in meaning) {
        const place = { file: entry.origin.file, line: lines?.[index] ?? entry.origin.line };
        throw new AcclimateError('INPUT_INVALID', `The tag of token ${index + 1} ${meaning.fault}`, place);
      }
      entities.add(token, typeof meaning === 'object' ? meaning : undefined);
      if (meaning === 'outside') outside.push({ ...token, label: 'O' });
      if (meaning === 'unknown') unknown++;
    }
    entry.tagged = undefined;
    entry.counts = COUNTS.exact;
    if (runs) entry.runs = true;
    if (unknown === 0) entry.spans = entities.spans;
    else if (unknown < tokens.length)
      Object.assign(entry, { spans: [...entities.spans, ...outside], complete: false });
    await pace();
  }
}
