// What one run of the yardstick is given: text, labels, a teacher, and the gold that scores it.
import { suggest } from '../../dist/index.js';
import { Random } from '../../dist/random.js';
import { goldOf, sampleOf } from './shifts.js';

/**
 * @typedef {import('./shifts.js').Shift} Shift
 * @typedef {import('../../dist/index.js').Model} Model
 * @typedef {Awaited<ReturnType<typeof goldOf>>} Documents
 * @typedef {{ tokens: number, labels?: 'suggested' | 'random', n: number, heldOut?: boolean, teacher?: 'alone' | 'both' | 'neither' }} Setting
 */

/** @type {<Item>(items: Item[], seed: number) => Item[]} */
export const shuffled = (items, seed) =>
  Array.from(new Random(seed).shuffled([...items.keys()]), (index) => items[index]);

/** @type {(rows: { text: string }[]) => { text: string }[]} */
const unlabelled = (rows) => rows.map(({ text }) => ({ text }));

/** @type {(shift: Shift, gold: Pick<Documents[number], 'spans'>[]) => string[] | undefined} */
export const labelSetOf = ({ ownTypes }, gold) =>
  ownTypes
    ? [...new Set(gold.flatMap(({ spans = [] }) => spans.map(({ label }) => label)))].sort()
    : undefined;

/** What may be labelled, the text, and what is scored. @param {Model} model @param {Shift} shift @param {number} tokens @param {number} seed */
export async function partsOf(model, shift, tokens, seed) {
  const gold = await goldOf(shift);
  if (shift.split) {
    const [pool, text] = [
      await goldOf({ gold: shift.split.labels }),
      await goldOf({ gold: shift.split.text }),
    ];
    return { pool, text: await sampleOf(model, text, tokens, seed), test: gold };
  }
  const order = shuffled(gold, seed);
  const [pool, rest] = [order.slice(0, order.length >> 1), order.slice(order.length >> 1)];
  return {
    pool,
    text: await sampleOf(model, pool, tokens, seed),
    test: await sampleOf(model, rest, tokens, seed),
  };
}

/** The labels begin with the examples that the teacher saw. Whatever it saw or labelled is not scored. @param {Shift} shift @param {Setting} setting @param {number} seed */
async function taughtInputs(shift, { teacher, n }, seed) {
  if (!shift.taught) throw new Error('This shift has no teacher.');
  const [answers, examples] = [
    await goldOf({ gold: `${shift.taught}.conll` }),
    await goldOf({ gold: `${shift.taught}-examples.conll` }),
  ];
  const gold = await goldOf(shift);
  const [answered, shown] = [answers, examples].map((some) => new Set(some.map(({ text }) => text)));
  const pool = shift.split
    ? await goldOf({ gold: shift.split.labels })
    : gold.filter(({ text }) => answered.has(text));
  const labelled = [...examples, ...shuffled(pool, seed).filter(({ text }) => !shown.has(text))].slice(0, n);
  return {
    data: unlabelled(answers),
    test: gold.filter(({ text }) => !answered.has(text) && !shown.has(text)),
    labelSet: labelSetOf(shift, gold),
    labelled: teacher === 'alone' ? undefined : labelled,
    teacher: teacher === 'neither' ? undefined : { labels: `${shift.taught}.conll` },
  };
}

/** @param {Model} model @param {Shift} shift @param {Setting} setting @param {number} seed */
export async function inputsFor(model, shift, setting, seed) {
  const { tokens, labels, n, heldOut, teacher } = setting;
  if (teacher) return taughtInputs(shift, setting, seed);
  if (!labels && !heldOut) {
    const test = await sampleOf(model, await goldOf(shift), tokens, seed);
    return { data: unlabelled(test), test };
  }
  const { pool, text, test } = await partsOf(model, shift, tokens, seed);
  const inputs = { data: unlabelled(text), test };
  if (!labels) return inputs;
  const labelSet = labelSetOf(shift, pool);
  const sentences = await sampleOf(model, pool, Infinity, seed);
  const offered = sentences.map(({ id, text: own }) => ({ id, text: own }));
  const asking = { model, data: offered, n, random: labels === 'random', seed, labelSet };
  const labelled =
    n >= sentences.length
      ? sentences
      : (await suggest(asking)).map(({ source }) => sentences[Number(source.id)]);
  return { ...inputs, labelled, labelSet, addLabels: true };
}
