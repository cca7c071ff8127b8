// The sheet that `suggest` writes, once a person has been through it.
import { refuse } from '../faults.js';
import { fromLabel, type Gold, markedSpans, plainGold, type RowContext, type Tool } from '../gold/fields.js';
import { markIn } from '../gold/marks.js';
import { isListCell, listIn, NO_LABEL } from '../table/cells.js';

function typedLabels(cell: unknown, { origin }: RowContext): Gold {
  if (typeof cell !== 'string') return fromLabel(cell);
  if (['', '-', NO_LABEL].includes(cell.toLowerCase())) return { label: [] };
  return fromLabel(isListCell(cell) ? listIn(cell, origin) : cell);
}

/** What the person wrote, or else the guess if they checked it. */
export const sheet: Tool = {
  wrote: ({ suggested }) => typeof suggested === 'string',
  annotations(fields, context) {
    const checked = typeof fields.checked === 'string' ? fields.checked : '';
    const partly = /^part(ly|ial(ly)?)$/i.test(checked);
    const confirmed = partly || markIn(checked) === 1;
    if (!confirmed && markIn(checked) === undefined)
      throw refuse('Wrong "checked" in this row. Write yes or partly, or leave it empty.', context);
    const complete = partly ? false : undefined;
    const guess = confirmed ? String(fields.suggested) : '';
    if ('labels' in fields && (confirmed || fields.labels !== null))
      return [{ ...typedLabels(fields.labels ?? guess.trim(), context), complete }];
    if ((fields.spans ?? fields.label) != null) return [{ ...plainGold(fields, context), complete }];
    if (!confirmed) return [];
    if ('spans' in fields)
      return [{ spans: markedSpans(guess, fields.text, 'suggested', context), complete }];
    if ('label' in fields && guess.trim()) return [{ label: [guess.trim()] }];
    throw refuse("This row is checked, but its guess or the answer's column is gone. Put it back.", context);
  },
};
