// Digests that tell whether stored work was done on the same things. What they cover is part of the stored formats.
import { createHash, type Hash } from 'node:crypto';
import { pacer } from '../pace.js';
import type { Document, Documents, Range } from '../text/document.js';

/** Hashing this many characters holds the event loop for about a millisecond. */
const SLICE = 2 ** 18;

export const digest = (hash: Hash) => hash.digest('hex').slice(0, 32);
export const hashOf = (value: unknown) => digest(createHash('sha256').update(JSON.stringify(value)));

const ends = ({ start, end }: Range) => [start, end];

/** Of what documents hold, whatever their ids and files. */
export class DocumentsHash {
  readonly #hash = createHash('sha256');
  readonly #pace = pacer();

  async add({ text, target, words, spans, label, labels, complete, covers }: Document): Promise<void> {
    const gold = spans?.map((span) => [ends(span), span.label, span.fragments?.map(ends)]);
    const described = [
      text.length,
      target && ends(target),
      words?.map(ends),
      gold,
      labels ?? label,
      complete,
      ...(covers ? [covers] : []),
    ];
    this.#hash.update(JSON.stringify(described));
    for (let start = 0; start < text.length; start += SLICE) {
      this.#hash.update(text.slice(start, start + SLICE), 'utf16le');
      await this.#pace();
    }
  }

  /** Adds each document as it passes. */
  async *through(documents: Documents): AsyncGenerator<Document> {
    for await (const document of documents) {
      await this.add(document);
      yield document;
    }
  }

  digest(): string {
    return digest(this.#hash);
  }
}

export async function hashDocuments(documents: readonly Document[] = []): Promise<string> {
  const hash = new DocumentsHash();
  for (const document of documents) await hash.add(document);
  return hash.digest();
}

export const hashPhrases = (phrases: readonly { phrase: string; label: string }[] = []) =>
  hashOf(phrases.map(({ phrase, label }) => [phrase, label]));
