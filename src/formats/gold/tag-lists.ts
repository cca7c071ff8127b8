// Rows with a list of tokens or of tags, as on the Hugging Face hub.
import type { Range } from '../../text/document.js';
import { TAG_KEYS, TOKEN_KEYS } from '../names.js';
import type { Entry } from './entry.js';
import { type Fields, isList, namedLabel, refuse, type RowContext } from './fields.js';
import { isTag, Sentence } from './tokens.js';

const isFlat = (list: unknown): list is (string | number | null)[] =>
  isList(list) && list.every((item) => item === null || typeof item !== 'object');

const rangesOf = (text: string, pattern: RegExp): Range[] =>
  Array.from(text.matchAll(pattern), ({ 0: word, index }) => ({ start: index, end: index + word.length }));

/** A list of classes repeats none, and has no `O`. */
function areTags(list: unknown[]): boolean {
  const areNumbers = list.every((item) => typeof item === 'number');
  return (
    list.length > 1 &&
    (list.includes('O') || list.every(isTag) || (areNumbers && new Set(list).size < list.length))
  );
}

function tagsIn(fields: Fields): unknown[] | undefined {
  const values = TAG_KEYS.map((key) => fields[key]);
  const spelled = values.map((value) => (typeof value === 'string' ? value.trim().split(/[\s,]+/) : []));
  return values.find(isFlat) ?? spelled.find((tags) => tags.length > 1 && tags.every(isTag));
}

/** Undefined for a row of another kind. */
export function readTokens(
  fields: Fields,
  context: RowContext,
): Pick<Entry, 'text' | 'words' | 'tagged'> | undefined {
  const { text } = fields;
  const given = [text, ...TOKEN_KEYS.map((key) => fields[key])].find(
    (list): list is string[] => isList(list) && list.every((token) => typeof token === 'string'),
  );
  const tags = tagsIn(fields);
  const tagged = (tokens: Range[]) => {
    if (!tags || context.ignoreLabels || (tags.length === 1 && tokens.length > 1 && !isTag(tags[0])))
      return undefined;
    if (tags.length === tokens.length)
      return {
        tokens,
        tags: tags.map((tag) => namedLabel(tag, context.labelNames, context) ?? -1).map(String),
      };
    const counts = `There are ${tokens.length} tokens and ${tags.length} tags`;
    throw refuse(context, (row) => `${counts} in ${row}. Give each token one tag.`);
  };
  if (given && (typeof text !== 'string' || tags?.length === given.length || isList(fields.ner_tags))) {
    const sentence = new Sentence(context.origin);
    for (const token of given) sentence.add(token || ' ');
    return { text: sentence.text, words: sentence.words, tagged: tagged(sentence.words) };
  }
  if (context.ignoreLabels || typeof text !== 'string' || !tags || !areTags(tags)) return undefined;
  // Chinese and Japanese have a tag for each character.
  const tokens = [/\S+/g, /\S/gu]
    .map((pattern) => rangesOf(text, pattern))
    .find(({ length }) => length === tags.length);
  // Numbers may also be a 0 or 1 for each class, and `tags` may be a post's keywords.
  if (!tags.some(isTag) && (!tokens || tags === fields.tags)) return undefined;
  const { labelNames } = context;
  if (
    labelNames?.length === tags.length &&
    !labelNames.some(isTag) &&
    tags.every((tag) => Number(tag) >= 0 && Number(tag) <= 1)
  )
    return undefined;
  return { text, tagged: tagged(tokens ?? rangesOf(text, /\S+/g)) };
}
