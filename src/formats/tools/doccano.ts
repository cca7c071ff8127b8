import { type Fields, isFields, isList, namedLabel, plainGold, refuse, type Tool } from '../gold/fields.js';
import { COUNTS } from '../gold/ranges.js';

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
    const byUser = new Map<unknown, Fields[]>();
    for (const each of row.annotations as Fields[]) {
      const label = namedLabel(each.label, context.labelNames, context);
      if (typeof label === 'number' && !context.meant.has(String(label)) && !context.predicted) {
        const remedy = `Give their names with --label-map ${label}=NAME … (labelMap), or export with text labels.`;
        throw refuse(
          context,
          (name) => `The labels of ${name} are doccano's numbers, and need names. ${remedy}`,
        );
      }
      const named = 'start_offset' in each ? { ...each, label } : each;
      if (!byUser.get(each.user)?.push(named)) byUser.set(each.user, [named]);
    }
    if (byUser.size === 0) return [{ spans: [] }];
    return [...byUser.values()].map((own) =>
      'start_offset' in own[0] ? { spans: own } : { label: own.map(({ label }) => label) },
    );
  },
};
