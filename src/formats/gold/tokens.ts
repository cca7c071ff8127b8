// Tokens to a text, and their tags to spans.
import type { Range } from '../../text/document.js';
import { invalid, LIMITS, tooLarge } from '../faults.js';
import { mapPaced } from '../lists.js';
import type { Reading } from '../options.js';
import { EntityCollector, hasSuffixes, parseTag, type Tag } from '../tags.js';
import type { Entry } from './entry.js';

/** Tokens, as a text in which one space joins them. */
export type Sentence = Entry & { text: string; words: Range[] };

export function addToken(sentence: Sentence, word: string): Range {
  const end = (sentence.text += sentence.words.length === 0 ? word : ` ${word}`).length;
  const range = { start: end - word.length, end };
  if (sentence.words.push(range) <= LIMITS.sentenceTokens && end <= LIMITS.documentBytes) return range;
  const limit = `A sentence may have ${LIMITS.sentenceTokens} tokens and ${LIMITS.documentBytes} characters.`;
  throw tooLarge(`${limit} Split it; in CoNLL, a blank line ends a sentence.`, sentence.origin);
}

/** What could hardly be anything but a tag. */
export const isTag = (cell: unknown) =>
  typeof cell === 'string' && /^(O|[BIESLUM]-\S.*|[BI]_\S+|\S+[-_][BI]|[A-Z]+-[ES])$/.test(cell);

/** spaCy's mark for a token that nobody labelled, and those of Hugging Face. */
const UNKNOWN = /^(-|_|-1|-100|)$/;
const PART_OF_SPEECH = /^(NOUN|VERB|PROPN|NNP?S?|VB[DGNPZ]?|N|V)$/;
const NUMBER = /^\d+$/;

type Meaning = Tag | 'outside' | 'unknown' | { fault: string };

const nameOf = (tag: string, names: Reading['labelNames']) =>
  NUMBER.test(tag) ? (names?.[Number(tag)] ?? tag) : tag;

/** What each of a file's tags means. `counts` are by the tag as it is written. */
function meaningsOf(counts: Map<string, number>, labelNames: Reading['labelNames']) {
  const all = [...counts].map(([tag, count]) => ({ tag, count, name: nameOf(tag, labelNames) }));
  const named = all.filter(({ name }) => !UNKNOWN.test(name) && !NUMBER.test(name));
  const names = named.map(({ name }) => name);
  const suffixed = hasSuffixes(names);
  const hasOutside = names.some((name) => !parseTag(name)) || (counts.has('0') && !labelNames);
  const isSpeech = names.some((name) => PART_OF_SPEECH.test(name));
  let lead = 0;
  for (const { name, count } of named)
    if (parseTag(name)) lead += parseTag(name, suffixed)?.prefixed ? count : -count;
  const runs = lead < 0 && hasOutside && !isSpeech;
  const unnamed = labelNames
    ? `is past the ${labelNames.length} names. Give them all`
    : 'is a number. Give the names';
  const meaningOf = (name: string): Meaning => {
    if (UNKNOWN.test(name))
      return hasOutside || names.length === 0 || name.length > 1 ? 'unknown' : 'outside';
    if (name === '0' && names.length > 0) return 'outside';
    if (NUMBER.test(name))
      return { fault: `${unnamed}, in order, with --label-names O B-PER … (labelNames).` };
    const tag = parseTag(name, suffixed);
    if (tag && runs) return { type: name, prefixed: false, opens: false, closes: false };
    if (tag && !tag.prefixed && lead >= 0 && !isSpeech)
      return { fault: 'has no prefix, unlike the others. Write it as O, or with its B- or I-.' };
    return tag ?? 'outside';
  };
  return { runs, meanings: new Map(all.map(({ tag, name }) => [tag, meaningOf(name)])) };
}

/** Gives one file's entries their spans, since only all of its tags show what kind they are. */
export async function readTags(entries: Entry[], reading: Reading): Promise<void> {
  if (!entries.some(({ tagged }) => tagged)) return;
  const labelNames = reading.labelNames ?? entries[0].labelNames;
  const counts = new Map<string, number>();
  await mapPaced(entries, reading.pace, (entry) => {
    const { text = '', label = entry.labels?.join() ?? '' } = entry;
    // The list of a text of one word looks like a class.
    if (!entry.tagged && isTag(nameOf(label, labelNames)) && /^\S+$/.test(text)) {
      entry.tagged = { tags: [label], tokens: [{ start: 0, end: text.length }] };
      entry.label = entry.labels = undefined;
    }
    for (const tag of entry.tagged?.tags ?? []) counts.set(tag, (counts.get(tag) ?? 0) + 1);
  });
  const { runs, meanings } = meaningsOf(counts, labelNames);
  await mapPaced(entries, reading.pace, (entry) => {
    if (!entry.tagged) return;
    const { tags, tokens, lines } = entry.tagged;
    const meant = tags.map((tag) => meanings.get(tag));
    const entities = new EntityCollector();
    meant.forEach((meaning, index) => {
      if (typeof meaning === 'object' && 'fault' in meaning) {
        const place = { file: entry.origin.file, line: lines?.[index] ?? entry.origin.line };
        throw invalid(`The tag of token ${index + 1} ${meaning.fault}`, place);
      }
      entities.add(tokens[index], typeof meaning === 'object' ? meaning : undefined);
    });
    [entry.tagged, entry.counts, entry.runs] = [undefined, undefined, runs];
    if (!meant.includes('unknown')) entry.spans = entities.spans;
    else if (meant.some((meaning) => meaning !== 'unknown')) {
      const outside = tokens.filter((_, index) => meant[index] === 'outside');
      entry.spans = [...entities.spans, ...outside.map((token) => ({ ...token, label: 'O' }))];
      entry.complete = false;
    }
  });
}
