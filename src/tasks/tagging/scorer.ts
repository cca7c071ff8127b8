import {
  Confusion,
  type Counts,
  type Headline,
  ratesOf,
  Scorer,
  sumOf,
  type Total,
} from '../../scoring/index.js';
import type { Document } from '../../text/document.js';
import { isCovered, type Labels, OUTSIDE } from '../../text/labels.js';
import { joinedRuns, pairSpans, touchingMarked } from './span-pairs.js';

/** The shared task does not score these, in Anafora files. */
export const UNSCORED_TYPE = 'Event';

export class SpanScorer extends Scorer {
  /** With no model, only all the predictions tell whether Event is scored. */
  readonly #anafora = new Confusion();

  protected count(
    { spans: marked = [], complete, covers, runs, text, origin }: Document,
    { spans = [] }: Labels,
  ): void {
    const gold = marked.flatMap((span) => {
      const label = this.rename(span.label);
      const isOutside = label === undefined || label === OUTSIDE || label === this.options.outside;
      return isOutside ? [] : [{ ...span, label }];
    });
    let predicted = spans.filter(({ label }) => label !== OUTSIDE && !this.ignores(label));
    if (runs) predicted = joinedRuns(predicted, text);
    if (complete === false) predicted = touchingMarked(predicted, marked, text.length);
    if (covers) {
      const judged = new Set(touchingMarked(predicted, marked, text.length));
      predicted = predicted.filter(
        (span) => judged.has(span) || isCovered({ covers }, span.label, this.respell),
      );
    }
    const confusion = origin.format === 'anafora' ? this.#anafora : this.confusion;
    for (const pair of pairSpans(gold, predicted)) confusion.add(...pair);
  }

  protected override total(): Total {
    const scored = this.known.has(UNSCORED_TYPE);
    const confusion = this.confusion.copy();
    let events = 0;
    for (const [gold, predicted, count] of this.#anafora.cells()) {
      const unscored = gold === UNSCORED_TYPE && !scored;
      if (unscored) events += count;
      confusion.add(unscored ? null : gold, predicted, count);
    }
    const note = `gold entities of the type ${UNSCORED_TYPE} were left out, as in the time task, since the model has no such type.`;
    return { confusion, documents: this.documents, notes: [[events, note]] };
  }

  protected headline(counts: Map<string, Counts>): Headline {
    return ratesOf(sumOf([...counts.values()]));
  }
}
