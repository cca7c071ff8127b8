// `labelSet`: all the types or classes that the user wants.
import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import type { ModelState } from '../model/state.js';
import type { SchemeName } from '../pipeline/scheme.js';
import type { NewHead } from '../pretrained/index.js';
import { spellerOf, spellingKey } from '../scoring/index.js';
import { Rules, type Task } from '../tasks/index.js';

export const labelSetSchema = z
  .array(z.string().trim().min(1))
  .min(1)
  .refine((names) => new Set(names.map(spellingKey)).size === names.length, 'expected no name twice');

/** Without `O`, which a tagger always has. */
export function namesWanted(labelSet: readonly string[], task: Task): string[] {
  const always = task.withNames([], []);
  const names = labelSet.filter((name) => !always.includes(name));
  const wrong = (fault: string) => new AcclimateError('OPTION_INVALID', `"labelSet" (--label-set) ${fault}.`);
  if (task.withNames([], names).length < 2) throw wrong(`has ${task.words.tooFew}. Name all that you want`);
  if (always.length > 0 && names.some((name) => /^[BI]-./.test(name)))
    throw wrong('has tags. Name each type once, such as PER for B-PER and I-PER');
  return names;
}

/** The same model, with its names in the user's letter case. It owns nothing. */
export function respelled(source: ModelState, names: readonly string[]): ModelState {
  const spelled = spellerOf(names);
  return renamed(source, (name) => (source.names.includes(spelled(name)) ? name : spelled(name)));
}

/** No two names may become one. It gives `source` itself where none changes. */
export function renamed(source: ModelState, given: (name: string) => string): ModelState {
  if (source.names.every((name) => given(name) === name)) return source;
  const { task, spec, scheme, thresholds, rules } = source;
  const rename = (name: string) => (source.names.includes(name) ? given(name) : name);
  const labels = spec.labels.map((output, index) => {
    const name = task.nameOf(source, index);
    if (name === undefined) return output;
    return output.endsWith(name)
      ? output.slice(0, -name.length) + rename(name)
      : rename(name) + output.slice(name.length);
  });
  const labelling = task.labelling(labels, { scheme: scheme.name, outside: spec.outside });
  return {
    ...source,
    ...labelling,
    spec: { ...spec, labels },
    thresholds:
      thresholds && Object.fromEntries(Object.entries(thresholds).map(([name, at]) => [rename(name), at])),
    rules:
      rules &&
      new Rules(
        rules.list.map((rule) => ({ ...rule, label: rename(rule.label) })),
        labelling.names,
        rules.cuts,
      ),
  };
}

/** They fill a head that has too few names yet. */
export const UNNAMED = ['unnamed 1', 'unnamed 2'];

/** What a bare encoder is loaded with, until its names are known. */
export const headFor = (task: Task, scheme: SchemeName | undefined): NewHead => ({
  task: task.name,
  labels: task.withNames([], UNNAMED, scheme),
});
