// A classifier's hints are cues: phrases that decide an input's class.
import type { Segment } from '../../pipeline/sequences.js';
import type { Range } from '../../text/document.js';
import { OUTSIDE } from '../../text/labels.js';
import { splitSentences } from '../../text/sentences.js';
import type { Hint, Hints } from '../hints.js';

/** A cue is near its target if at most so many words lie between them. */
export const NEAR_WORDS = 6;

/** A phrase that is labelled O only hides the cues inside it. */
export const cuesIn = (hints: Hints, text: string) =>
  hints.find(text).filter(({ value }) => value.labels.some((label) => label !== OUTSIDE));

/** The cue that is nearest to the target, in its sentence. With no target, one that no other cue contradicts. */
export function cueFor(hints: Hints, { text, focus }: Segment): Hint | undefined {
  const cues = cuesIn(hints, text);
  if (!focus)
    return new Set(cues.map(({ value }) => value.labels.join())).size === 1 ? cues[0].value : undefined;
  const wordsTo = ({ start, end }: Range) => {
    const between = end <= focus.start ? text.slice(end, focus.start) : text.slice(focus.end, start);
    const apart = [...splitSentences(`x${between}x`, 1)].length > 1;
    return apart ? Infinity : (between.match(/[\p{L}\p{N}]+/gu)?.length ?? 0);
  };
  // Only the last before the target and the first after it can be nearest. Under `cuts` 1 an earlier one won a tie.
  const most = hints.cuts === 1 ? cues.length : 1;
  const before = cues.filter(({ end }) => end <= focus.start).slice(-most);
  const after = cues.filter(({ start }) => start >= focus.end).slice(0, most);
  const near = [...before, ...after]
    .map((cue) => ({ hint: cue.value, words: wordsTo(cue) }))
    .filter(({ words }) => words <= NEAR_WORDS);
  return near.sort((a, b) => a.words - b.words).at(0)?.hint;
}

/** What a cue makes of the labels that `hold`: the likeliest that it allows, unless it allows one of those. */
export function cued({ labels }: Hint, hold: string[], scores: Record<string, number>): string | undefined {
  if (labels.some((label) => label === OUTSIDE || hold.includes(label))) return undefined;
  return labels.toSorted((a, b) => scores[b] - scores[a])[0];
}
