// Brings a call's `labelSet` and `labelled` into a lesson. The same call, repeated, brings nothing.
import type { Warn } from '../errors.js';
import type { Task } from '../tasks/index.js';
import { counted } from '../text/display.js';
import type { Document } from '../text/document.js';
import { isCovered, OUTSIDE, renamedIn } from '../text/labels.js';
import { hashOf } from '../training/hash.js';
import type { Event } from './history.js';
import type { Ledger } from './ledger.js';
import { idOf } from './passages.js';

/** `names` are all that the call has, and the gold is under them. */
export function broughtIn(
  ledger: Ledger,
  task: Task,
  names: readonly string[],
  gold: Document[],
  warn: Warn,
): Event | undefined {
  const named = names.filter((name) => !ledger.brought.has(name));
  const types = named
    .filter((name) => ledger.keyOf(name) === undefined)
    .map((name) => ({ key: ledger.newKey(name), name }));
  const keys = new Map(
    names.map((name) => [
      name,
      types.find((type) => type.name === name)?.key ?? ledger.keyOf(name) ?? ledger.heirOf(name),
    ]),
  );
  const rows = new Map<string, Extract<Event, { kind: 'given' }>['rows'][number]>();
  const said = new Map<string, string>();
  let [overruled, repeated, lost] = [0, 0, 0];
  for (const document of gold) {
    const { text, target } = document;
    const [id, own] = [idOf(document), task.labelsOf(document) ?? {}];
    const digest = hashOf([text, target, own]);
    if ((said.get(id) ?? digest) !== digest) repeated++;
    if (said.has(id)) continue;
    said.set(id, digest);
    if (ledger.brought.has(digest)) continue;
    const { spans, label, labels } = renamedIn(own, (name) => keys.get(name) ?? OUTSIDE);
    const covers = names.filter((name) => isCovered(own, name)).flatMap((name) => keys.get(name) ?? []);
    const marks = {
      spans: spans
        ?.filter((span) => span.label !== OUTSIDE)
        .map(({ start, end, label: key, fragments }) => ({ start, end, label: key, fragments })),
      label,
      labels: labels?.filter((key) => key !== OUTSIDE),
    };
    if (['question', 'check'].includes(ledger.rows.get(id)?.by ?? '')) overruled++;
    else if (label === OUTSIDE && !keys.has(OUTSIDE)) lost++;
    else rows.set(id, { id, text, target, ...marks, covers: [...new Set(covers)], digest });
  }
  if (overruled > 0)
    warn(`${counted(overruled, 'labelled text')} had been answered in the lesson, and those answers stand.`);
  if (repeated > 0)
    warn(`${counted(repeated, 'labelled text')} came again with other labels, and the first were kept.`);
  if (lost > 0)
    warn(`${counted(lost, 'labelled text')} had a class that has been removed, and so were left out.`);
  return named.length + rows.size > 0 ? { kind: 'given', named, types, rows: [...rows.values()] } : undefined;
}
