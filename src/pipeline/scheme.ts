import { hasSuffixes, parseTags, wholeTag } from '../formats/tags.js';

export const SCHEME_NAMES = ['bio', 'iob1', 'bioes', 'plain'] as const;
export type SchemeName = (typeof SCHEME_NAMES)[number];

/** What a tag scheme allows, and how its tags spell entities. Matrices are [from, to]. */
export interface SchemeTables {
  tags: number;
  /** May come first in a sentence, or in an entity. */
  opens: Uint8Array;
  follows: Uint8Array;
  /** May come last in a sentence, or in an entity. */
  closes: Uint8Array;
  /** `to` continues the entity of `from`. */
  joins: Uint8Array;
  /** An index into `Scheme.types`, or -1 outside entities. */
  types: Int32Array;
}

export interface Scheme {
  name: SchemeName;
  types: string[];
  /** The model's own spelling of `O`, which its gold may share. */
  outside: string;
  tables: SchemeTables;
}

/** IOB1 has the same labels as BIO, so only a model's output can tell them apart. */
export function schemeOfLabels(labels: readonly string[]): SchemeName {
  const prefixed = parseTags(labels).filter((tag) => tag?.prefixed);
  if (prefixed.length === 0) return 'plain';
  if (prefixed.some((tag) => tag?.closes)) return 'bioes';
  return prefixed.some((tag) => tag?.opens) ? 'bio' : 'iob1';
}

export function withOutside(labels: readonly string[], outside: string | null | undefined): string[] {
  return labels.map((label) => (label === outside ? 'O' : label));
}

const POSITIONS = { bio: ['B', 'I'], iob1: ['B', 'I'], bioes: ['B', 'I', 'E', 'S'] };

/** The tags of new types, spelled as a model's `labels` are. */
export function tagsOf(types: readonly string[], name: SchemeName, labels: readonly string[] = []): string[] {
  if (name === 'plain') return [...types];
  const suffixed = hasSuffixes(labels);
  return types.flatMap((type) =>
    POSITIONS[name].map((position) => (suffixed ? `${type}-${position}` : `${position}-${type}`)),
  );
}

export function buildScheme(given: readonly string[], name: SchemeName, outside?: string | null): Scheme {
  const labels = withOutside(given, outside);
  const tags = name === 'plain' ? labels.map(wholeTag) : parseTags(labels);
  const types = [...new Set(tags.flatMap((tag) => (tag ? [tag.type] : [])))];
  // A rule holds only for a type that has the tags to obey it: with no B-X, an I-X must be free to open.
  const has = (type: string, opens: boolean, closes: boolean) =>
    tags.some((tag) => tag?.type === type && tag.opens === opens && tag.closes === closes);
  const opens = tags.map((tag) => !tag || tag.opens || name === 'iob1' || !has(tag.type, true, false));
  const closes = tags.map((tag) => !tag || tag.closes || name !== 'bioes' || !has(tag.type, tag.opens, true));

  const follows = new Uint8Array(tags.length ** 2);
  const joins = new Uint8Array(tags.length ** 2);
  tags.forEach((before, from) => {
    tags.forEach((after, to) => {
      const joined = !!before && !!after && before.type === after.type && !before.closes && !after.opens;
      joins[from * tags.length + to] = Number(joined);
      follows[from * tags.length + to] = Number(joined || (closes[from] && opens[to]));
    });
  });
  const tables = {
    tags: tags.length,
    opens: Uint8Array.from(opens, Number),
    follows,
    closes: Uint8Array.from(closes, Number),
    joins,
    types: Int32Array.from(tags, (tag) => (tag ? types.indexOf(tag.type) : -1)),
  };
  return { name, types, outside: outside ?? 'O', tables };
}
