// Defaults change between releases, and a stopped run goes on with the settings that it began with.
import { emitWarning } from '../../errors.js';
import type { Cuts } from '../../text/sentences.js';

export type Settings = Record<string, unknown>;

/** Settings that came after format version 1, with the values under which a run does what it did without them. */
export const BEFORE_THEY_CAME: Settings = {
  guard: false,
  fewestSteps: 0,
  cuts: 1,
  headRate: 1,
  folds: 0,
  relabel: false,
  labelSet: null,
  shortcuts: false,
};

export const cutsIn = (stored: Settings): Cuts => (stored.cuts === 1 ? 1 : 2);

export interface StoredSettings {
  settings: Settings;
  /** Those that the user chose. The rest were defaults. */
  given?: string[] | undefined;
}

/** What stands in for the defaults. A call that `replaces` another run is that run only if it makes the same choices. */
export function inheritedFrom(stored: StoredSettings | undefined, replaces: boolean): Settings {
  if (!stored) return {};
  const kept = Object.entries(stored.settings).filter(([key]) => !replaces || !stored.given?.includes(key));
  return { ...BEFORE_THEY_CAME, ...Object.fromEntries(kept) };
}

/** For a user who did not ask for it. `own` are the settings that a new run would not have. */
export function sayGoingOn(what: string, own: Settings = {}): void {
  const listed = Object.entries(own).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  const settings = listed.length > 0 ? `, with the settings that it began with (${listed.join(' ')})` : '';
  emitWarning(`Resuming the stopped ${what}${settings}.`);
}
