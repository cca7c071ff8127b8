import { askTeacher, checkTeacher } from '../../dist/api/teacher.js';
import { TrainingCall } from '../../dist/api/training-call.js';
import { readAll } from '../../dist/formats/index.js';
import { TASKS } from '../../dist/tasks/index.js';
import { scratch } from '../pretrained/support.js';
import { ENTITIES, tagged } from '../support/toy.js';

// The user's own cache must neither answer a test nor be written to.
beforeEach(() => void (process.env.XDG_CACHE_HOME = scratch()));

/** Toy sentences, of which no two are alike. */
export const distinct = (count, seed = 0) =>
  [...new Map(tagged(2 * count, seed).map((row) => [row.text, row])).values()].slice(0, count);

/** Gets a teacher's answers as `adapt` does, with no model to train. The pool is `texts`, in their order. */
export async function ask(options) {
  const {
    task = 'tagging',
    names = Object.keys(ENTITIES),
    open = false,
    texts = [],
    labelled = [],
  } = options;
  await checkTeacher(options);
  const pool = await readAll(texts, { ignoreLabels: true });
  const source = { task: TASKS[task], scheme: { outside: 'O' }, reader: { markers: ['<e>', '</e>'] } };
  const gold = labelled.length > 0 ? await readAll(labelled) : [];
  const context = { source, names, open, labelled: gold, pool: async (count) => pool.slice(0, count) };
  return TrainingCall.run({ threads: 1, ...options }, (call) => askTeacher(call, options, context));
}

export const quoted = ({ text, spans }) =>
  spans.map(({ start, end, label }) => `${text.slice(start, end)}=${label}`);

export async function withVariables(variables, work) {
  const before = Object.keys(variables).map((name) => [name, process.env[name]]);
  Object.assign(process.env, variables);
  try {
    return await work();
  } finally {
    for (const [name, value] of before)
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
  }
}
