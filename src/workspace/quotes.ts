// The text that the HTML report quotes. A small corpus keeps all of its own. Of a large one, a sample is kept.
import type { Document } from '../text/document.js';

export const MOST_QUOTED_TOKENS = 1_000_000;
const SAMPLE_CHARACTERS = 400_000;

/** Documents that are evenly spaced through a stream of any length. */
export class EvenSample {
  documents: Document[] = [];
  #characters = 0;
  #stride = 1;
  #seen = 0;

  add(document: Document): void {
    if (this.#seen++ % this.#stride !== 0) return;
    this.documents.push(document);
    this.#characters += document.text.length + 1;
    while (this.#characters > SAMPLE_CHARACTERS && this.documents.length > 2) {
      this.documents = this.documents.filter((_, index) => index % 2 === 0);
      this.#characters = this.documents.reduce((total, { text }) => total + text.length + 1, 0);
      this.#stride *= 2;
    }
  }
}
