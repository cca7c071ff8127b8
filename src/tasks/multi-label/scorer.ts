import { type Counts, type Headline, macroRates, ratesOf, Scorer, sumOf } from '../../scoring/index.js';
import type { Document } from '../../text/document.js';
import { isCovered, type Labels } from '../../text/labels.js';

export class LabelsScorer extends Scorer {
  protected count(document: Document, { labels = [] }: Labels): void {
    const given = this.task.labelsOf(document)?.labels ?? [];
    const gold = new Set(given.flatMap((label) => this.rename(label) ?? []));
    for (const label of gold) this.confusion.add(label, labels.includes(label) ? label : null);
    for (const label of labels)
      if (!gold.has(label) && !this.ignores(label) && isCovered(document, label, this.respell))
        this.confusion.add(null, label);
  }

  protected headline(counts: Map<string, Counts>): Headline {
    const all = [...counts.values()];
    return { ...ratesOf(sumOf(all)), macro: all.length > 0 ? macroRates(all) : ratesOf(sumOf([])) };
  }
}
