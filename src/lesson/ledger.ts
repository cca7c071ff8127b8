// A lesson's present state, which follows from its history alone.
import { spellingKey } from '../scoring/index.js';
import type { Range } from '../text/document.js';
import { hasLabels, keptIn, renamedIn } from '../text/labels.js';
import { counting, type Event, type Header } from './history.js';
import type { Marks } from './types.js';

export interface Text {
  id: string;
  text: string;
  target?: Range | undefined;
}

/** Under the types' keys. A row is replaced, and never changed. */
export interface Row extends Text, Marks {
  /** The types that it was looked through for. None, where only phrases were marked. */
  covers: string[];
  by: 'question' | 'check' | 'given' | 'marks';
}

export class Ledger {
  /** Each type's name, by its key. */
  readonly types = new Map<string, string>();
  /** The key that a merged type went into. */
  readonly merged = new Map<string, string>();
  /** In the order of their first answers. */
  readonly rows = new Map<string, Row>();
  readonly skipped = new Map<string, Text & { check: boolean }>();
  /** What calls have brought in, which the same call must not bring again: rows' digests, and types' names. */
  readonly brought = new Set<string>();
  /** Those that stand. */
  readonly #events: Event[] = [];
  readonly #used = new Set<string>();
  #lines = { types: '', of: new WeakMap<Row, string>() };

  constructor(
    readonly header: Header,
    events: readonly Event[],
  ) {
    for (const event of events) {
      if (event.kind === 'undo') this.#events.pop();
      else this.#events.push(event);
    }
    this.#replay();
  }

  /** What came from a file is not undone, nor what came before it. */
  get undoable(): Event | undefined {
    const last = this.#events.at(-1);
    return last?.kind === 'given' ? undefined : last;
  }

  /** Returns the function that takes it back. */
  apply(event: Event): () => void {
    if (event.kind === 'undo') {
      const undone = this.#events.splice(-1);
      this.#replay();
      return () => undone.forEach((each) => this.apply(each));
    }
    this.#events.push(event);
    this.#act(event);
    return () => void this.apply({ kind: 'undo' });
  }

  /** In any letter case. */
  keyOf(name: string): string | undefined {
    const all = [...this.types];
    return (all.find(([, own]) => own === name) ??
      all.find(([, own]) => spellingKey(own) === spellingKey(name)))?.[0];
  }

  /** The present key of a type that had this one, if it has not been removed. */
  heirOf(key: string): string | undefined {
    const into = this.merged.get(key);
    return into === undefined ? (this.types.has(key) ? key : undefined) : this.heirOf(into);
  }

  /** For a new type. The model knows a type by its key, so none serves twice. */
  newKey(name: string): string {
    return this.#used.has(name) ? this.newKey(`${name}'`) : name;
  }

  unknownIn({ covers }: Row): string[] {
    return [...this.types.keys()].filter((key) => !covers.includes(key));
  }

  readonly nameOf = (key: string) => this.types.get(key) ?? key;

  /** The rows as gold, in JSON Lines. */
  gold(): string {
    const types = JSON.stringify([...this.types]);
    if (types !== this.#lines.types) this.#lines = { types, of: new WeakMap() };
    let text = '';
    for (const row of this.rows.values()) {
      const line = this.#lines.of.get(row) ?? this.#lineOf(row);
      this.#lines.of.set(row, line);
      text += line;
    }
    return text;
  }

  #lineOf(row: Row): string {
    const { id, text, target, covers } = row;
    const said = renamedIn({ ...row, covers: covers.length > 0 ? covers : undefined }, this.nameOf);
    const partial = covers.length === 0 && { complete: false };
    return `${JSON.stringify(counting('codePoints', { id, text, target, ...said, ...partial }))}\n`;
  }

  #replay(): void {
    for (const each of [this.types, this.merged, this.rows, this.skipped, this.brought, this.#used])
      each.clear();
    const named = this.header.types;
    this.#act({ kind: 'given', named, types: named.map((name) => ({ key: name, name })), rows: [] });
    for (const event of this.#events) this.#act(event);
  }

  #name(key: string, name: string): void {
    this.types.set(key, name);
    this.#used.add(key);
  }

  #act(event: Event): void {
    switch (event.kind) {
      case 'answer': {
        const [row] = event.rows;
        this.rows.set(row.id, {
          ...row,
          covers: [...this.types.keys()],
          by: event.check ? 'check' : 'question',
        });
        this.skipped.delete(row.id);
        return;
      }
      case 'skip':
        this.skipped.set(event.rows[0].id, { ...event.rows[0], check: event.check });
        return;
      case 'marks':
        for (const row of event.rows) {
          const earlier = this.rows.get(row.id);
          const spans = [...(earlier?.spans ?? []), ...(row.spans ?? [])].sort((a, b) => a.start - b.start);
          this.rows.set(row.id, { ...row, covers: [], by: 'marks', ...earlier, spans });
        }
        return;
      case 'given':
        for (const { key, name } of event.types) this.#name(key, name);
        for (const each of [...event.named, ...event.rows.map(({ digest }) => digest)])
          this.brought.add(each);
        for (const { digest, ...row } of event.rows) this.rows.set(row.id, { ...row, by: 'given' });
        return;
      case 'add':
      case 'rename': {
        this.#name(event.key, event.name);
        return;
      }
      case 'merge':
        this.merged.set(event.key, event.into);
        {
          this.#drop(event.key, event.into);
          return;
        }
      case 'remove': {
        this.#drop(event.key);
        return;
      }
      case 'undo':
    }
  }

  #drop(key: string, into?: string): void {
    this.types.delete(key);
    for (const row of this.rows.values()) {
      const { spans, label, labels } = keptIn(
        renamedIn(row, (own) => (own === key ? (into ?? own) : own)),
        (own) => own !== key,
      );
      // A merged type was looked for only where both of its parts were.
      const covers = row.covers.filter((own) => own !== key && (own !== into || row.covers.includes(key)));
      const isEmpty = row.by === 'marks' ? spans?.length === 0 : !hasLabels({ spans, label, labels });
      if (isEmpty) this.rows.delete(row.id);
      else this.rows.set(row.id, { ...row, spans, label, labels, covers });
    }
  }
}
