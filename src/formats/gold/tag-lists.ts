// Rows with a list of tokens or of tags, as on the Hugging Face hub.
import type { Range } from '../../text/document.js';
import { refuse } from '../faults.js';
import { TAG_KEYS, TOKEN_KEYS } from '../names.js';
import { type Entry, type Fields, isList } from './entry.js';
import type { RowContext } from './fields.js';
import { addToken, isTag, type Sentence } from './tokens.js';

const isFlat = (list: unknown): list is (string | number | null)[] =>
  isList(list) && list.every((item) => item === null || typeof item !== 'object');
const isWords = (list: unknown): list is string[] =>
  isList(list) && list.every((item) => typeof item === 'string');
const spelledOut = (value: unknown) => (typeof value === 'string' ? value.trim().split(/[\s,]+/) : []);

const rangesOf = (text: string, pattern: RegExp): Range[] =>
  Array.from(text.matchAll(pattern), ({ 0: word, index }) => ({ start: index, end: index + word.length }));

/** A list of classes repeats none, and has no `O`. A vector has a share for each class that is named. */
function areTags(list: unknown[], { labelNames }: RowContext): boolean {
  if (list.length < 2) return false;
  if (!list.every((item) => typeof item === 'number')) return list.includes('O') || list.every(isTag);
  const isVector = labelNames?.length === list.length && list.every((share) => share >= 0 && share <= 1);
  return new Set(list).size < list.length && !(isVector && !labelNames.some(isTag));
}

/** Undefined for a row of another kind. `label` is the row's own, unless that holds the tags. */
export function readTokens(fields: Fields, context: RowContext) {
  const { text, label } = fields;
  const given = [text, ...TOKEN_KEYS.map((key) => fields[key])].find(isWords);
  const values = TAG_KEYS.map((key) => fields[key]);
  const tags =
    values.find(isFlat) ?? values.map(spelledOut).find((all) => all.length > 1 && all.every(isTag));
  function withTags(sentence: Pick<Entry, 'text' | 'words'>, tokens: Range[]) {
    const { text, words } = sentence;
    if (!tags || context.ignoreLabels || (tags.length === 1 && tokens.length > 1 && !isTag(tags[0])))
      return { text, words, label };
    const counts = `There are ${tokens.length} tokens and ${tags.length} tags`;
    if (tags.length !== tokens.length)
      throw refuse(`${counts} in this row. Give each token one tag.`, context);
    const holdsTags = isList(label) || (typeof label === 'string' && spelledOut(label).every(isTag));
    const tagged = { tokens, tags: tags.map((tag) => String(tag ?? -1)) };
    return { text, words, label: holdsTags ? undefined : label, tagged };
  }
  if (given && (typeof text !== 'string' || tags?.length === given.length || isList(fields.ner_tags))) {
    const sentence: Sentence = { text: '', words: [], origin: context.origin };
    for (const token of given) addToken(sentence, token || ' ');
    return withTags(sentence, sentence.words);
  }
  if (context.ignoreLabels || typeof text !== 'string' || !tags || !areTags(tags, context)) return undefined;
  // Chinese and Japanese have a tag for each character.
  const cuts = [rangesOf(text, /\S+/g), rangesOf(text, /\S/gu)];
  const tokens = cuts.find(({ length }) => length === tags.length);
  // Numbers may also be a 0 or 1 for each class, and `tags` may be a post's keywords.
  if (!tags.some(isTag) && (!tokens || tags === fields.tags)) return undefined;
  return withTags({ text }, tokens ?? cuts[0]);
}
