// The sheet that `suggest` writes, once a person has been through it.
import { markedSpans, plainGold, refuse, type Tool } from '../gold/fields.js';

const CHECKED = {
  yes: /^(y(es)?|x|ok|true|1|✓|✔)$/i,
  partly: /^part(ly|ial(ly)?)$/i,
  no: /^(no?|false|0|)$/i,
};

/** What the person wrote, or else the guess if they checked it. */
export const sheet: Tool = {
  wrote: ({ suggested }) => typeof suggested === 'string',
  annotations(fields, context) {
    const checked = typeof fields.checked === 'string' ? fields.checked : '';
    const partly = CHECKED.partly.test(checked);
    const confirmed = partly || CHECKED.yes.test(checked);
    if (!confirmed && !CHECKED.no.test(checked))
      throw refuse(context, (row) => `Wrong "checked" in ${row}. Write yes or partly, or leave it empty.`);
    const complete = partly ? false : undefined;
    const guess = confirmed ? String(fields.suggested) : '';
    if ((fields.spans ?? fields.label) != null || !confirmed)
      return [{ ...plainGold(fields, context), complete }];
    if ('spans' in fields)
      return [{ spans: markedSpans(guess, fields.text, 'suggested', context), complete }];
    if ('label' in fields && guess.trim()) return [{ label: [guess.trim()] }];
    throw refuse(
      context,
      (row) =>
        `The guess of ${row} is checked, but it or the column "spans" or "label" is gone. Put it back.`,
    );
  },
};
