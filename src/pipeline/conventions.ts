// A config lists a tagger's labels, but not whether it was trained on words or on pieces, nor whether an
// entity opens with B- or I-. Its answers on a fixed text tell, and so are the same for every corpus.
import { parseTags } from '../formats/tags.js';
import { argmax, softmax } from './probabilities.js';
import { type SchemeName, schemeOfLabels } from './scheme.js';
import type { Sequences, Tokenized, UnitKind } from './sequences.js';
import type { TokenizerThread } from './tokenizer-thread.js';

export interface Conventions {
  units: UnitKind;
  scheme: SchemeName;
}

/** Entities of the usual kinds, with words of many pieces, and words that hold more than one entity. */
const PROBE = [
  'Kwabena Oyelaran of Brightwater Holdings met Angela Smith in Ouagadougou and Paris on Friday.',
  'The call lasted 3hours, from 1530 GMT to 7pm on Monday, in Jan1999.',
  'Filed 19991108, at 1030am.',
  'She took 25mg of hydrochlorothiazide for pyelonephritis.',
];

const SURE = 0.8;

function sureTags(logits: Float32Array, labels: readonly string[]) {
  const tags = parseTags(labels);
  return Array.from({ length: logits.length / labels.length }, (_, row) => {
    const probabilities = softmax(logits.subarray(row * labels.length, (row + 1) * labels.length));
    const best = argmax(probabilities);
    return { tag: tags[best], sure: probabilities[best] > SURE };
  });
}

/** For each unit of `pieces`, whether it starts one of `words`. */
function wordStarts(pieces: Tokenized, words: Tokenized): boolean[] {
  const keys = ({ unitCounts, unitStarts }: Tokenized) => {
    const sequences = Array.from(unitCounts).flatMap((count, sequence) =>
      Array<number>(count).fill(sequence),
    );
    return sequences.map((sequence, unit) => `${sequence}:${unitStarts[unit]}`);
  };
  const starts = new Set(keys(words));
  return keys(pieces).map((key) => starts.has(key));
}

/**
 * Pieces are chosen only where it matters and is plain: the model is sure of new entities inside words, and
 * seldom does there what an untrained piece does, which is to open its word's entity again.
 */
export async function probeConventions(
  labels: readonly string[],
  tokenizer: TokenizerThread,
  maxTokens: number,
  logitsOf: (sequences: Sequences) => Promise<Float32Array>,
): Promise<Conventions> {
  const segments = PROBE.map((text) => ({ text }));
  const pieces = await tokenizer.tokenize({ segments, units: 'pieces', maxTokens });
  const starts = wordStarts(pieces, await tokenizer.tokenize({ segments, units: 'words', maxTokens }));
  const tags = sureTags(await logitsOf(pieces), labels);

  const seen = { newInsideWord: 0, repeatedInsideWord: 0, openedByB: 0, openedByI: 0 };
  let wordType: string | undefined;
  tags.forEach(({ tag, sure }, unit) => {
    if (starts[unit]) {
      if (tag && sure && tag.type !== wordType) seen[tag.opens ? 'openedByB' : 'openedByI']++;
      wordType = tag?.type;
    } else if (tag?.prefixed && tag.opens) {
      const before = tags[unit - 1];
      if (tag.type === before.tag?.type) seen.repeatedInsideWord++;
      else if (sure && before.sure && before.tag) seen.newInsideWord++;
    }
  });

  const scheme = schemeOfLabels(labels);
  return {
    units: seen.newInsideWord >= 2 + 2 * seen.repeatedInsideWord ? 'pieces' : 'words',
    scheme: scheme === 'bio' && seen.openedByI >= 2 && seen.openedByB === 0 ? 'iob1' : scheme,
  };
}
