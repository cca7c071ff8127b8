// Argilla's records, nested or flat. Suggestions, drafts and discarded responses are not gold.
import { refuse } from '../faults.js';
import { type Fields, isFields, isList } from '../gold/entry.js';
import { fromLabel, type Tool } from '../gold/fields.js';
import { flagOf } from '../names.js';

const FLAT = /\.responses$/;

function responsesOf(row: Fields, question: string): unknown[] {
  const given = isFields(row.responses) ? row.responses[question] : row[`${question}.responses`];
  const statuses = row[`${question}.responses.status`];
  // A nested response may have no status of its own.
  const usual = row.status === 'pending' ? 'draft' : 'submitted';
  return (isList(given) ? given : []).flatMap((each, index) => {
    const { value, status } = isFields(each)
      ? each
      : { value: each, status: isList(statuses) ? statuses[index] : undefined };
    return (status ?? usual) === 'submitted' ? [value] : [];
  });
}

export const argilla: Tool = {
  wrote: (row) =>
    (isFields(row.fields) && isFields(row.responses)) || Object.keys(row).some((key) => FLAT.test(key)),
  data: (row) => (isFields(row.fields) ? row.fields : row),
  annotations(_, context, row) {
    const flat = Object.keys(row).flatMap((key) => (FLAT.test(key) ? [key.replace(FLAT, '')] : []));
    const questions = isFields(row.responses) ? Object.keys(row.responses) : flat;
    const spellings = [...questions, ...questions.map((question) => `${question}.responses`)];
    const wanted = context.named.pick('label', spellings)?.replace(FLAT, '') ?? context.labelColumn;
    const remedy = `Name the one to read with ${flagOf('label')}.`;
    if (wanted === undefined && questions.length > 1 && !questions.includes('label'))
      throw refuse(`Several questions of this row have responses. ${remedy}`, context);
    return responsesOf(row, wanted ?? (questions.length === 1 ? questions[0] : 'label')).map(fromLabel);
  },
};
