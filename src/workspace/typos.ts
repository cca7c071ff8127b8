// New labels that are likely to be slips of the keyboard.
import { spellingKey } from '../scoring/index.js';

/** Stands for any letter. */
const ANY = '\0';
/** Longer labels are descriptions. */
const LONGEST = 100;

/**
 * What one slip makes of a label. Real neighbours tend to differ in a digit, a numeral, a short word, or a word's
 * first or last letter (class1, Stage II, DATE, typical, employer), so those are no slips.
 */
function* slipsOf(label: string): Generator<string> {
  for (const { 0: word, index } of label.matchAll(/\p{Ll}{3,}/gu)) {
    if (/^[ivx]+$/.test(word)) continue;
    const end = index + word.length;
    for (let at = index + 1; at <= end; at++) {
      const [before, after] = [label.slice(0, at), label.slice(at)];
      yield before + label[at - 1] + after;
      if (at < end - 1) yield before + after[1] + after[0] + after.slice(2);
      if (word.length < 5) continue;
      if (at < end) yield before + after.slice(1);
      yield at < end ? before + ANY + after : `${before}s${after}`;
      if (at < end - 1 && word.length > 5) yield before + ANY + after.slice(1);
    }
  }
}

/** `job_title`, `Job Title` and `jobtitle.` are alike. */
const joined = (label: string) => label.replace(/(?<=\p{L}{2})[\s_-]+(?=\p{L}{2})|\.$/gu, '');

/** Each of `counts` that is one slip from a known label or a much commoner one, with that label. */
export function findTypos(
  counts: ReadonlyMap<string, number>,
  known: ReadonlySet<string>,
): [typo: string, meant: string][] {
  const weightOf = (label: string) => (known.has(label) ? Number.MAX_SAFE_INTEGER : (counts.get(label) ?? 0));
  const labels = [...new Set([...known, ...counts.keys()])].filter(({ length }) => length <= LONGEST);
  const added = labels.filter((label) => !known.has(label));
  const sources = new Map<string, string>();
  for (const label of added.length > 0 ? labels.sort((a, b) => weightOf(a) - weightOf(b)) : []) {
    const key = spellingKey(label);
    if (weightOf(label) > 1) for (const slip of [joined(key), ...slipsOf(key)]) sources.set(slip, label);
  }
  return added.flatMap((label): [string, string][] => {
    const key = spellingKey(label);
    const wild = Array.from(
      key.matchAll(/\p{Ll}/gu),
      ({ index }) => key.slice(0, index) + ANY + key.slice(index + 1),
    );
    // Long words have few real neighbours.
    const least = weightOf(label) * (key.length < 8 ? 4 : 2);
    const meant = [key, joined(key), ...wild]
      .map((each) => sources.get(each))
      .find((other) => other !== undefined && weightOf(other) >= least);
    return meant === undefined ? [] : [[label, meant]];
  });
}
