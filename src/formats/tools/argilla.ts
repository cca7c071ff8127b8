// Argilla's records, nested or flat. Suggestions, drafts and discarded responses are not gold.
import { type Fields, fromLabel, isFields, isList, refuse, type Tool } from '../gold/fields.js';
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
    const questions = isFields(row.responses)
      ? Object.keys(row.responses)
      : Object.keys(row).flatMap((key) => (FLAT.test(key) ? [key.replace(FLAT, '')] : []));
    const spellings = [...questions, ...questions.map((question) => `${question}.responses`)];
    const named = spellings[context.named.find('label', spellings)] as string | undefined;
    if (context.labelColumn === undefined && questions.length > 1 && !questions.includes('label'))
      throw refuse(
        context,
        (name) =>
          `Several questions of ${name} have responses. Name the one to read with ${flagOf('label')}.`,
      );
    const usual =
      questions.length === 1 && context.labelColumn === undefined
        ? questions[0]
        : (context.labelColumn ?? 'label');
    return responsesOf(row, named?.replace(FLAT, '') ?? usual).map(fromLabel);
  },
};
