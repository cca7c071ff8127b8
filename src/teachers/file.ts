// A teacher whose answers are in a file.
import type { Document, Range } from '../text/document.js';
import type { Labels } from '../text/labels.js';
import { countBefore } from '../text/ranges.js';
import { namedGold } from '../workspace/gold.js';
import type { Taught } from '../workspace/taught.js';
import { questionKey } from './questions.js';
import type { Syllabus } from './syllabus.js';

const inkOf = (text: string) => Array.from(text.matchAll(/\S/g), ({ index }) => index);

/** Moves labels to a text that differs only in its white space. */
export function moved(labels: Labels, from: string, to: string): Labels {
  if (!labels.spans || from === to) return labels;
  const [old, now] = [inkOf(from), inkOf(to)];
  const before = (offset: number) => countBefore(old.length, (at) => old[at] < offset);
  const hasInk = ({ start, end }: Range) => before(start) < before(end);
  const move = ({ start, end }: Range) => ({ start: now[before(start)], end: now[before(end) - 1] + 1 });
  const spans = labels.spans.filter(hasInk).map((span) => ({
    ...span,
    ...move(span),
    ...(span.fragments && { fragments: span.fragments.filter(hasInk).map(move) }),
  }));
  return { ...labels, spans };
}

/** A text that the user has labelled too checks the teacher, and teaches nothing. */
export function taughtByFile(rows: readonly Document[], syllabus: Syllabus): Taught {
  const { task, names, open, labelMap, labelled, warn } = syllabus;
  const { documents } = namedGold(rows, task, { labelMap, known: names, addLabels: open, warn });
  const keys = documents.map(questionKey);
  const byKey = new Map(keys.map((key, index) => [key, documents[index]]));
  const checks = labelled.flatMap((document) => {
    const row = byKey.get(questionKey(document));
    return row ? [{ document, answer: moved(task.labelsOf(row) ?? {}, row.text, document.text) }] : [];
  });
  const own = new Set(labelled.map(questionKey));
  return {
    documents: documents.filter((_, index) => !own.has(keys[index])),
    checks,
    report: {
      ...{ kind: 'labels', answers: documents.length, reused: 0, unplaced: 0, unknownLabels: 0 },
      failed: rows.length - documents.length,
    },
  };
}
