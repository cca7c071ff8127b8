import { refuse } from '../faults.js';
import { type Fields, isFields, isList } from '../gold/entry.js';
import { namedLabel, plainGold, type Tool } from '../gold/fields.js';
import { COUNTS } from '../gold/ranges.js';
import { groupBy } from '../lists.js';

/** Its spans are marked in a browser. */
export const doccano: Tool = {
  wrote: (row) => isList(row.Comments),
  annotations: (fields, context) => [{ ...plainGold(fields, context), counts: COUNTS.browser }],
};

/** One list held every user's annotations, each with the number of its label. */
export const oldDoccano: Tool = {
  wrote: ({ text, annotations, meta }) =>
    typeof text === 'string' &&
    isList(annotations) &&
    (annotations.length > 0 || meta !== undefined) &&
    annotations.every((each) => isFields(each) && 'user' in each),
  annotations(_, context, row) {
    const named = (each: Fields) => {
      const label = namedLabel(each.label, context.labelNames, context);
      if (typeof label !== 'number' || context.meant.has(String(label)) || context.predicted)
        return { ...each, label };
      const remedy = `Give their names with --label-map ${label}=NAME … (labelMap), or export with text labels.`;
      throw refuse(`The labels of this row are doccano's numbers, and need names. ${remedy}`, context);
    };
    const users = [...groupBy(row.annotations as Fields[], ({ user }) => user).values()];
    return (users.length > 0 ? users : [[]]).map((own) => {
      const spans = own.map(named);
      return own.length === 0 || 'start_offset' in own[0]
        ? { spans }
        : { label: own.map(({ label }) => label) };
    });
  },
};
