// A method of your own: a name keeps one type throughout a corpus. Each entity that the source finds is given the
// type that it most often gives to the same words, and the model is trained on that. docs/extending.md explains.
import { defineMethod, fit, labelTerm, sourcePredictions } from 'acclimate/experimental';

export const oneTypeEach = defineMethod({
  name: 'one-type-each',
  tasks: ['tagging'],
  defaults: { majority: 0.7 },

  async fit(run, settings) {
    const rows = await sourcePredictions(run);
    const found = new Map(
      rows.map(({ document, prediction }) => [document, 'spans' in prediction ? prediction.spans : []]),
    );

    /** @type {Map<string, Map<string, number>>} For each name, how often it has each type. */
    const counts = new Map();
    for (const { text, label } of [...found.values()].flat()) {
      const own = counts.get(text) ?? new Map();
      counts.set(text, own.set(label, (own.get(label) ?? 0) + 1));
    }
    /** @type {Map<string, string>} */
    const usual = new Map();
    for (const [text, own] of counts) {
      const total = [...own.values()].reduce((sum, count) => sum + count);
      for (const [label, count] of own) if (count >= settings.majority * total) usual.set(text, label);
    }
    run.decide(`${usual.size} of ${counts.size} names have a usual type.`);

    const term = await labelTerm(run, (document) => ({
      spans: found.get(document)?.map((span) => ({ ...span, label: usual.get(span.text) ?? span.label })),
    }));
    return fit(run, settings, { terms: () => [term] });
  },
});
