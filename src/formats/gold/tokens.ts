import { AcclimateError, type Place } from '../../errors.js';
import type { LabelledSpan, Range } from '../../text/document.js';
import { LIMITS } from '../limits.js';
import { EntityCollector, type Tag } from '../tags.js';

/** Tagged tokens, as a text in which one space joins them. */
export class Sentence {
  text = '';
  readonly words: Range[] = [];
  readonly #entities = new EntityCollector();

  constructor(readonly place: Place) {}

  get spans(): LabelledSpan[] {
    return this.#entities.spans;
  }

  add(word: string, tag: Tag | undefined): void {
    this.text += this.words.length === 0 ? word : ` ${word}`;
    const range = { start: this.text.length - word.length, end: this.text.length };
    this.#entities.add(range, tag);
    if (this.words.push(range) > LIMITS.sentenceTokens || this.text.length > LIMITS.documentBytes) {
      const message =
        `A sentence may have ${LIMITS.sentenceTokens} tokens and ${LIMITS.documentBytes} characters. ` +
        'Split it; in CoNLL, a blank line ends a sentence.';
      throw new AcclimateError('LIMIT_EXCEEDED', message, this.place);
    }
  }
}
