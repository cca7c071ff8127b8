// The text of a lesson, as the sentences or inputs that can be asked about.
import { AcclimateError } from '../errors.js';
import { pacer } from '../pace.js';
import { type CutOut, hasTarget, lacksTarget, type Segmenting, segmentsOf } from '../pipeline/segments.js';
import { questionKey } from '../teachers/questions.js';
import type { Document, Documents } from '../text/document.js';
import { folded, Phrases } from '../text/phrases.js';
import { hashOf } from '../training/hash.js';
import type { Text } from './ledger.js';
import type { Occurrence } from './types.js';

/** They are all kept in memory. */
const MOST = { passages: 2_000_000, characters: 300_000_000 };
const NEIGHBOURS = 3;

export const idOf = (text: Pick<Document, 'text' | 'target'>) => hashOf(questionKey(text)).slice(0, 16);

/** One passage in five is kept for the checks, so that choosing among the rest cannot make those easier. */
export const isReserved = ({ id }: Text) => parseInt(id.slice(0, 8), 16) % 5 === 0;

const escaped = (text: string) => text.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&');

export class Passages {
  /** Each text once, where it first stands. */
  readonly byId = new Map<string, Text & { order: number }>();
  /** All of them in order, with an empty one between documents. */
  readonly #texts: string[] = [];

  private constructor(private readonly how: Segmenting) {}

  static async read(
    documents: Documents,
    how: Segmenting,
    signal: AbortSignal | undefined,
  ): Promise<Passages> {
    const [passages, pace] = [new Passages(how), pacer(signal)];
    const targets: { count: number; firstMissing?: Document } = { count: 0 };
    let [characters, count] = [0, 0];
    for await (const document of documents) {
      const { target } = document;
      for (const { text } of how.units ? segmentsOf(document, how) : [document]) {
        if (!/\S/.test(text)) continue;
        if (++count > MOST.passages || (characters += text.length) > MOST.characters) {
          const message =
            'A lesson takes 2 million sentences and 300 million characters. Give it a part of the text.';
          throw new AcclimateError('LIMIT_EXCEEDED', message, document.origin);
        }
        passages.#add(how.units ? { text } : { text, target });
        if (hasTarget(document, how.markers)) targets.count++;
        else targets.firstMissing ??= document;
        await pace();
      }
      passages.#texts.push('');
    }
    if (count === 0)
      throw new AcclimateError(
        'EMPTY_CORPUS',
        'The data holds no text to ask about. Check the paths, and that the files are not blank.',
      );
    if (!how.units && targets.firstMissing && (how.needsTarget || 2 * targets.count >= count))
      throw lacksTarget(targets.firstMissing, how.markers);
    return passages;
  }

  #add(own: Pick<Text, 'text' | 'target'>): void {
    const [id, order] = [idOf(own), this.#texts.push(own.text) - 1];
    if (!this.byId.has(id)) this.byId.set(id, { id, order, ...own });
  }

  /** As the model reads it. A text that is not one of these may have several sentences. */
  documentOf({ id, text, target }: Text): CutOut {
    return { id, text, ...(target && { target }), origin: {}, ...(this.byId.has(id) && { cutOut: true }) };
  }

  /** Of the sentences of a longer text. */
  idsIn({ text, target }: Text): string[] {
    return this.how.units && !target
      ? Array.from(segmentsOf({ id: '', text, origin: {} }, this.how), idOf)
      : [];
  }

  around(id: string): { before: string[]; after: string[] } {
    const order = this.byId.get(id)?.order;
    if (order === undefined) return { before: [], after: [] };
    const before = this.#texts.slice(Math.max(0, order - NEIGHBOURS), order);
    const after = [...this.#texts.slice(order + 1, order + 1 + NEIGHBOURS), ''];
    return { before: before.slice(before.lastIndexOf('') + 1), after: after.slice(0, after.indexOf('')) };
  }

  *holding(words: string): Generator<Text> {
    const pattern = new RegExp(words.trim().split(/\s+/).map(escaped).join('\\s+'), 'iu');
    for (const passage of this.byId.values()) if (pattern.test(passage.text)) yield passage;
  }

  /** `textOf` gives a passage as it was answered, which may be spaced otherwise. */
  *occurrences(phrase: string, textOf: (passage: Text) => string): Generator<Occurrence> {
    const phrases = new Phrases<true>();
    phrases.add(phrase, true);
    // Finding whole words is slow, so a plain search comes first.
    const words = phrase.match(/[\p{L}\p{N}]+/gu) ?? [folded(phrase)];
    const longest = words.reduce((best, word) => (word.length > best.length ? word : best));
    for (const passage of this.holding(longest)) {
      const text = textOf(passage);
      for (const { start, end } of phrases.find(text)) yield { id: passage.id, text, start, end };
    }
  }
}
