// Which texts a teacher is shown, checked on, and asked about.
import type { Document } from '../text/document.js';
import { namesIn } from '../text/labels.js';
import { Sweep } from '../text/ranges.js';
import { splitSentences } from '../text/sentences.js';
import { hashOf } from '../training/hash.js';
import type { Pool } from './syllabus.js';

const MOST_EXAMPLES = 20;
/** Of few labels, the rest are kept back to check the teacher. */
const SHOWN_SHARE = 2 / 3;
/** In characters. With their answers, the examples should fit the 4,096 tokens that many local servers allow. */
const [LONGEST_EXAMPLE, ALL_EXAMPLES] = [1500, 6000];
const LONGEST_UNCUT = 600;
export const MOST_CHECKS = 100;

export interface Questions {
  checks: readonly Document[];
  texts: readonly Document[];
}

const squeezed = (text: string) => text.replace(/\s+/g, '');

/** The same for a text and its target, however they are spaced. */
export function questionKey({ text, target }: Pick<Document, 'text' | 'target'>): string {
  const ends = target && [target.start, target.end].map((end) => squeezed(text.slice(0, end)).length);
  return `${ends?.join() ?? ''} ${squeezed(text)}`;
}

function distinct(documents: readonly Document[], besides: readonly Document[] = []): Document[] {
  const seen = new Set(besides.map(questionKey));
  return documents.filter((document) => seen.size < seen.add(questionKey(document)).size);
}

/** A tagger's long document is asked about as the pool is, by the sentence. Those that a span leaves are left out. */
function sentencesOf(document: Document): Document[] {
  const { id, text, spans, words } = document;
  if (!spans || words || text.length <= LONGEST_UNCUT) return [document];
  const sweep = new Sweep(spans);
  return [...splitSentences(text)].flatMap(({ start, end }) => {
    const own = sweep.touching({ start, end });
    if (own.some((span) => span.start < start || span.end > end || span.fragments)) return [];
    const moved = own.map((span) => ({ ...span, start: span.start - start, end: span.end - start }));
    return { ...document, id: `${id}:${start}`, text: text.slice(start, end), spans: moved };
  });
}

/** In an order that looks random, and that more labels do not upset. */
export function shuffledGold(labelled: readonly Document[]): Document[] {
  return distinct(labelled.flatMap(sentencesOf))
    .map((document) => ({ document, rank: hashOf(questionKey(document)) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1))
    .map(({ document }) => document);
}

/** First those that show the most labels not yet shown, and then any. They stay in the order of `gold`. */
export function chooseExamples(gold: readonly Document[]): Document[] {
  const most = Math.min(MOST_EXAMPLES, Math.ceil(SHOWN_SHARE * gold.length));
  const whole = gold.filter(
    ({ complete, spans }) => complete !== false && !spans?.some(({ fragments }) => fragments),
  );
  const chosen = new Set<Document>();
  const shown = new Set<string>();
  const news = (document: Document) => new Set(namesIn(document).filter((name) => !shown.has(name))).size;
  for (let room = ALL_EXAMPLES; chosen.size < most;) {
    const fitting = whole.filter(
      (each) => !chosen.has(each) && each.text.length <= Math.min(room, LONGEST_EXAMPLE),
    );
    if (fitting.length === 0) break;
    const best = fitting.reduce((first, other) => (news(other) > news(first) ? other : first));
    chosen.add(best);
    for (const name of namesIn(best)) shown.add(name);
    room -= best.text.length;
  }
  return gold.filter((document) => chosen.has(document));
}

/** The pool's best, without repeats and without what the user has labelled. */
export async function chooseTexts(
  pool: Pool,
  count: number,
  labelled: readonly Document[],
): Promise<Document[]> {
  const known = labelled.flatMap(sentencesOf);
  return distinct(await pool(count + Math.min(known.length, count)), known).slice(0, count);
}
