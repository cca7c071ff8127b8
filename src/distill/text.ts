// What a student learns from, and what is held back to judge it.
import { AcclimateError } from '../errors.js';
import { groupBy } from '../formats/lists.js';
import { contentOf, withoutLabelled } from '../methods/useful.js';
import { countFrom, sum } from '../numbers.js';
import type { Reader } from '../pipeline/blocks.js';
import type { CutOut } from '../pipeline/segments.js';
import { Random } from '../random.js';
import type { Document } from '../text/document.js';
import { keyOf } from '../training/validation/sentences.js';
import { Augmenter } from './augment.js';

const HELD = { share: 0.12, mostCharacters: 80_000 };
/** From so many documents, whole ones are held back, since a document's sentences flatter each other. */
const MANY_DOCUMENTS = 20;
const FEWEST_TEXTS = 2;
/** Past this many variants, a text has no more to give. */
const MOST_VARIANTS = 30;
/** Gold is repeated until it is about this share of what is trained on. */
const GOLD = { share: 0.1, mostCopies: 8 };

const sizeOf = (documents: Document[]) => sum(documents.map(({ text }) => text.length));

export interface Text {
  own: Document[];
  held: Document[];
}

/** `sample` has sentences, or a classifier's inputs. One text is never on both sides, even with another target. */
export function holdBack(sample: Document[], gold: Document[], reader: Reader, seed: number): Text {
  const distinct = [...new Map(withoutLabelled(sample, gold).map((own) => [contentOf(own), own])).values()];
  const byDocument = reader.units && new Set(distinct.map(({ origin }) => origin)).size >= MANY_DOCUMENTS;
  const groups = groupBy(distinct, (document) => (byDocument ? document.origin : keyOf(document, reader)));
  if (groups.size < FEWEST_TEXTS) {
    const message =
      'The data holds too little text to distil on and to check by. Give more, and check the paths.';
    throw new AcclimateError('EMPTY_CORPUS', message);
  }
  const listed = [...groups.values()];
  const order = Array.from(new Random(seed).shuffled(countFrom(0, listed.length)), (index) => listed[index]);
  const wanted = Math.min(HELD.share * sizeOf(distinct), HELD.mostCharacters);
  let left = wanted;
  // One may take it a little past what is wanted.
  const fitting = order
    .slice(1)
    .filter((group) => left > 0 && sizeOf(group) <= left + wanted / 4 && (left -= sizeOf(group)) < wanted);
  const held = new Set((fitting.length > 0 ? fitting : order.slice(0, 1)).flat());
  return { own: distinct.filter((document) => !held.has(document)), held: [...held] };
}

/** Variants of the text, as many as bring it up to so many `characters`. */
export function augmented(
  { own, held }: Text,
  reader: Reader,
  names: string[],
  characters: number,
  seed: number,
): Document[] {
  const augmenter = new Augmenter(own, reader, names, new Random(seed));
  const known = new Set(held.map((document) => keyOf(document, reader)));
  const made: CutOut[] = [];
  for (let left = characters - sizeOf(own), id = 0; left > 0 && id < MOST_VARIANTS * own.length; id++) {
    const document = { ...augmenter.next(), id, origin: {}, cutOut: true as const };
    if (known.has(keyOf(document, reader))) continue;
    made.push(document);
    left -= document.text.length;
  }
  return made;
}

export function repeated(gold: Document[], beside: Document[]): Document[] {
  const copies = Math.min(GOLD.mostCopies, Math.ceil((GOLD.share * sizeOf(beside)) / sizeOf(gold)));
  return Array.from({ length: copies }, () => gold.map((document) => ({ ...document }))).flat();
}
