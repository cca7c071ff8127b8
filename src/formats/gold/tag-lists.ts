// Rows of `tokens` and `ner_tags`, as on the Hugging Face hub. Each reads as a CoNLL sentence does.
import { type Fields, isList, namedLabel, refuse, type RowContext } from './fields.js';
import { Sentence } from './tokens.js';
import { parseTag } from '../tags.js';

export const TAG_KEYS = ['ner_tags', 'tags', 'labels', 'label'];

/** Undefined for a row of another kind. Its offsets are string indices. */
export function readTokens(fields: Fields, context: RowContext) {
  const tokens = isList(fields.text) ? fields.text : fields.tokens;
  if (!isList(tokens) || !tokens.every((token) => typeof token === 'string')) return undefined;
  const tags = TAG_KEYS.map((key) => fields[key]).find(isList);
  const tagged = tags?.length === tokens.length && tags.every((tag) => typeof tag !== 'object');
  if (typeof fields.text === 'string' && !tagged && !isList(fields.ner_tags)) return undefined;

  const wanted = context.ignoreLabels ? undefined : tags;
  if (wanted && wanted.length !== tokens.length)
    throw refuse(
      context,
      (row) =>
        `There are ${tokens.length} tokens and ${wanted.length} tags in ${row}. Give each token one tag.`,
    );
  const names = wanted?.map((tag) => namedLabel(tag, context));
  const sentence = new Sentence(context.place.origin);
  // A test set may hide its tags as -1.
  const hidden = names !== undefined && names.length > 0 && names.every((name) => name === undefined);
  for (const [index, token] of tokens.entries()) {
    const name = names && !hidden ? names[index] : 'O';
    if (typeof name !== 'string' || !/^(?!-?\d+$)./.test(name)) {
      const remedy =
        'If the tags are numbers, give their names in order with --label-names O B-PER … (labelNames).';
      throw refuse(context, (row) => `A tag of ${row} is not a name. ${remedy}`);
    }
    sentence.add(token || ' ', parseTag(name));
  }
  const label = context.ignoreLabels || isList(fields.label) ? undefined : namedLabel(fields.label, context);
  const { text, words, spans } = sentence;
  return { text, words, spans: names && !hidden ? spans : undefined, label };
}
