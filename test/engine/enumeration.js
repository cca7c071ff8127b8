// A CRF by listing its paths. The schemes' rules are written here from the tags' names, not from our tables.
import { range } from '../support/engine.js';

export const SCHEMES = {
  bio: ['O', 'B-X', 'I-X', 'B-Y', 'I-Y'],
  iob1: ['I-X', 'O', 'B-X', 'I-Y'],
  bioes: ['O', 'B-X', 'I-X', 'E-X', 'S-X', 'S-Y'],
  plain: ['NOUN', 'O', 'VERB'],
};

const typeOf = (tag) => tag.replace(/^[BIES]-/, '');
const continues = (before, after) =>
  /^[BI]-/.test(before) && /^[IE]-/.test(after) && typeOf(before) === typeOf(after);
const mayOpen = (scheme, tag) => scheme === 'iob1' || !/^[IE]-/.test(tag);
const mayClose = (scheme, tag) => scheme !== 'bioes' || !/^[BI]-/.test(tag);

/** Runs of tags that continue each other. `opens` and `closes` say whether its first and last tags may. */
export function entitiesOf(scheme, path) {
  const tags = path.map((tag) => SCHEMES[scheme][tag]);
  const runs = [];
  tags.forEach((tag, unit) => {
    if (unit > 0 && continues(tags[unit - 1], tag)) runs.at(-1).last = unit;
    else if (tag !== 'O') runs.push({ first: unit, last: unit, type: typeOf(tag) });
  });
  return runs.map((run) => ({
    ...run,
    opens: mayOpen(scheme, tags[run.first]),
    closes: mayClose(scheme, tags[run.last]),
  }));
}

export function legalPaths({ scheme, length, cutBefore, cutAfter }) {
  const tags = range(SCHEMES[scheme].length);
  const all = range(length).reduce(
    (paths) => paths.flatMap((path) => tags.map((tag) => [...path, tag])),
    [[]],
  );
  const isSound = ({ first, last, opens, closes }) =>
    (opens || (cutBefore && first === 0)) && (closes || (cutAfter && last === length - 1));
  return all.filter((path) => entitiesOf(scheme, path).every(isSound));
}

/** The distribution over `paths`. Matrices are flat, as the engine gives them. */
export function distribution(chain, logits, paths = legalPaths(chain)) {
  const { length, transitions, start, temperature, cutBefore } = chain;
  const tags = start.length;
  const move = (path, unit) =>
    unit > 0 ? transitions[path[unit - 1] * tags + path[unit]] : cutBefore ? 0 : start[path[0]];
  const scores = paths.map((path) =>
    path.reduce((sum, tag, unit) => sum + logits[unit * tags + tag] / temperature + move(path, unit), 0),
  );
  const highest = scores.reduce((a, b) => Math.max(a, b));
  const logPartition = highest + Math.log(scores.reduce((sum, score) => sum + Math.exp(score - highest), 0));
  const probabilities = scores.map((score) => Math.exp(score - logPartition));
  const marginals = Array(length * tags).fill(0);
  const pairs = Array((length - 1) * tags * tags).fill(0);
  // From each tag, from the start, and from a cut.
  const moves = Array((tags + 2) * tags).fill(0);
  paths.forEach((path, index) => {
    path.forEach((tag, unit) => {
      const from = unit > 0 ? path[unit - 1] : tags + Number(cutBefore);
      marginals[unit * tags + tag] += probabilities[index];
      moves[from * tags + tag] += probabilities[index];
      if (unit > 0) pairs[((unit - 1) * tags + from) * tags + tag] += probabilities[index];
    });
  });
  return {
    paths,
    probabilities,
    logPartition,
    marginals,
    pairs,
    moves,
    path: paths[scores.indexOf(highest)],
  };
}

/** The paths of PTST's chart. */
export function chartedPaths({ length, start }, { paths, pairs, marginals, path: best }, threshold) {
  const tags = start.length;
  const likeliest = (values) => {
    const kept = new Set();
    let sum = 0;
    for (const index of range(values.length).sort((a, b) => values[b] - values[a])) {
      if (sum > threshold) break;
      sum += values[index];
      kept.add(index);
    }
    return kept;
  };
  if (length === 1) return paths.filter(([tag]) => likeliest(marginals).has(tag) || tag === best[0]);
  const pairOf = (path, at) => path[at] * tags + path[at + 1];
  const allowed = range(length - 1).map((at) =>
    likeliest(pairs.slice(at * tags * tags, (at + 1) * tags * tags)).add(pairOf(best, at)),
  );
  return paths.filter((path) => allowed.every((kept, at) => kept.has(pairOf(path, at))));
}
