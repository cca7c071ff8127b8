// The names of columns and keys, and those that a call gives.
import { AcclimateError } from '../errors.js';

export const ROLES = ['text', 'label', 'id'] as const;
export type Role = (typeof ROLES)[number];
type Named = Partial<Record<`${Role}Column`, string | undefined>>;

/** Besides each role's own name. */
export const OTHER_NAMES: Record<Role, RegExp> = {
  text: /^(texts|sentences?|reviews?|content|comment_text|document|tweet|instance)$/,
  label: /^(labels|class|gold|category|sentiment|polarity|negated|negation)$/,
  id: /^(idx|index|guid)$/,
};
export const PREDICTED = /^(pred|predictions?|predicted)(_(label|class|tag)s?)?$/;
export const TOKEN_KEYS = ['tokens', 'words'];
export const TAG_KEYS = ['ner_tags', 'ner', 'tags', 'labels', 'label'];

/** Columns that keep their names: those of our own sheets, and of Label Studio's. */
export const OWN_COLUMNS = [
  'spans',
  'target_in_text',
  'suggested',
  'checked',
  'input_id',
  'annotation_id',
  'coverage',
];

/** Letter case, spaces and a byte-order mark make no difference to a name. */
export const plainName = (name: string) => name.trim().toLowerCase().normalize().replace(/\s+/g, '_');

export const givenName = (role: Role, options: Named) => options[`${role}Column`];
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

  constructor(private readonly options: Named) {}

  seek(roles: readonly Role[], file: string): void {
    for (const role of roles) if (!this.#firstSought.has(role)) this.#firstSought.set(role, file);
  }

  /** The index of the role's column, or -1. One with no name goes by its number, from 1. */
  find(role: Role, names: readonly string[]): number {
    const given = givenName(role, this.options);
    if (given === undefined) return -1;
    const index = indexOfName(names, given);
    const found =
      index < 0 && /^\d+$/.test(given) && names[Number(given) - 1] === '' ? Number(given) - 1 : index;
    if (found >= 0) this.#found.add(role);
    return found;
  }

  /** For when the call has no more files to open. */
  check(roles: readonly Role[] = ROLES): void {
    for (const role of roles) {
      const file = this.#firstSought.get(role);
      if (file === undefined || this.#found.has(role) || givenName(role, this.options) === undefined)
        continue;
      const message = `No file has the column that ${flagOf(role)} names. Check its spelling, or leave it out.`;
      throw new AcclimateError('INPUT_INVALID', message, { file });
    }
  }
}
