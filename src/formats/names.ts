// The names of columns and keys, and those that a call gives.
import { invalid } from './faults.js';

export const ROLES = ['text', 'label', 'id'] as const;
export type Role = (typeof ROLES)[number];

/** Besides each role's own name. */
export const OTHER_NAMES: Record<Role, RegExp> = {
  text: /^(texts|sentences?|reviews?|content|comment_text|document|tweet|instance)$/,
  label: /^(labels|class|gold|category|sentiment|polarity|negated|negation)$/,
  id: /^(idx|index|guid)$/,
};
/** In a table's header, each is tried in turn. */
export const USUAL: Record<Role, RegExp[]> = {
  text: [/^text$/, OTHER_NAMES.text, /^(tokens|words)$/],
  label: [/^label$/, OTHER_NAMES.label, /^ner_tags$/],
  id: [/^id$/, OTHER_NAMES.id],
};
export const PREDICTED = /^(pred|predictions?|predicted)(_(label|class|tag)s?)?$/;
export const TOKEN_KEYS = ['tokens', 'words'];
export const TAG_KEYS = ['ner_tags', 'ner', 'tags', 'labels', 'label'];

/** Columns that keep their names: those of our own sheets, and of Label Studio's. */
export const OWN_COLUMNS = /^(spans|target_in_text|suggested|checked|input_id|annotation_id|coverage)$/;

/** Letter case, spaces and a byte-order mark make no difference to a name. */
export const plainName = (name: string) => name.trim().toLowerCase().normalize().replace(/\s+/g, '_');

export const flagOf = (role: Role) => `--${role}-column (${role}Column)`;

/** The index of the name that is exactly this one, or else plainly so. */
export function indexOfName(names: readonly string[], wanted: string | undefined): number {
  if (wanted === undefined) return -1;
  return names.includes(wanted) ? names.indexOf(wanted) : names.map(plainName).indexOf(plainName(wanted));
}

/** The columns that a call names. Its files may differ, but a name that none of them has is a mistake. */
export class NamedColumns {
  readonly #found = new Set<Role>();
  readonly #firstSought = new Map<Role, string>();

  constructor(private readonly options: Partial<Record<`${Role}Column`, string | undefined>>) {}

  seek(roles: readonly Role[], file: string): void {
    for (const role of roles)
      if (this.options[`${role}Column`] && !this.#firstSought.has(role)) this.#firstSought.set(role, file);
  }

  /** The index of the role's column, or -1. One with no name goes by its number, from 1. */
  find(role: Role, names: readonly string[]): number {
    const given = this.options[`${role}Column`];
    const isNumber = /^\d+$/.test(given ?? '') && names[Number(given) - 1] === '';
    const index = indexOfName(names, given);
    if (index >= 0 || isNumber) this.#found.add(role);
    return index < 0 && isNumber ? Number(given) - 1 : index;
  }

  pick(role: Role, names: readonly string[]): string | undefined {
    return names[this.find(role, names)];
  }

  /** For when the call has no more files to open. */
  check(roles: readonly Role[] = ROLES): void {
    const role = roles.find((each) => this.#firstSought.has(each) && !this.#found.has(each));
    if (!role) return;
    const message = `No file has the column that ${flagOf(role)} names. Check its spelling, or leave it out.`;
    throw invalid(message, { file: this.#firstSought.get(role) });
  }
}
