// Where the user's labels contradict a teacher systematically, and its answers with that taken out.
import type { Metrics } from '../scoring/index.js';
import type { Document, Range } from '../text/document.js';
import { isCovered, keptIn, type Labels, namesIn, OUTSIDE } from '../text/labels.js';
import type { CheckedTeacher } from '../training/report.js';
import type { Run } from '../training/run.js';
import type { Taught } from '../workspace/taught.js';

/** Fewer mistakes may be chance. */
export const TELLING = 4;
/** A name is overruled under this F1, and a form of phrase if no more than this share of its marks touch gold. */
const DISPUTED = { f1: 0.5, touching: 0.25 };
const MOST_REPLAYED = 400;
const RUN_TOGETHER = /^(?=\S*$)(.*\p{Ll}\p{Lu}|.*\p{L}[_\d]|\p{Ll}{9})/u;

/** What a convention may hang on, such as the @ of a user name. They go in the report, so they quote no word. */
function formsOf(text: string, { start, end }: Range): string[] {
  const phrase = text.slice(start, end);
  const sign =
    /^[\p{P}\p{S}]/u.exec(phrase) ?? /[\p{P}\p{S}](?= ?$)/u.exec(text.slice(Math.max(0, start - 2), start));
  return [
    ...(sign ? [`after "${sign[0]}"`] : []),
    ...(/^\P{Lu}*$/u.test(phrase) && /\p{Ll}/u.test(phrase) ? ['in lower case'] : []),
    ...(RUN_TOGETHER.test(phrase) ? ['in one word that runs several together'] : []),
  ];
}

export function withoutForms<Said extends Labels>(said: Said, text: string, forms: readonly string[]): Said {
  const spans = said.spans?.filter((span) => !formsOf(text, span).some((form) => forms.includes(form)));
  return spans ? { ...said, spans } : said;
}

/** The forms of phrase that the teacher marks and the user does not. The clearest goes first, since it may explain the others. */
export function unmarkedForms(checks: Taught['checks']): string[] {
  let marks = checks
    .flatMap(({ document, answer }) => (answer.spans ?? []).map((span) => ({ document, span })))
    .filter(({ document, span }) => isCovered(document, span.label))
    .map(({ document: { text, spans = [] }, span }) => ({
      forms: formsOf(text, span),
      touches: spans.some(
        ({ start, end, label }) => label !== OUTSIDE && start < span.end && span.start < end,
      ),
    }));
  const found: string[] = [];
  for (;;) {
    const clearest = [...new Set(marks.flatMap(({ forms }) => forms))]
      .map((form) => {
        const own = marks.filter(({ forms }) => forms.includes(form));
        return { form, count: own.length, wrong: own.filter(({ touches }) => !touches).length };
      })
      .filter(({ count, wrong }) => wrong >= TELLING && count - wrong <= DISPUTED.touching * count)
      .sort((a, b) => b.wrong - a.wrong)
      .at(0);
    if (!clearest) return found;
    found.push(clearest.form);
    marks = marks.filter(({ forms }) => !forms.includes(clearest.form));
  }
}

/** Those that it gets mostly wrong, and those that it mostly gives in their place. */
export function disputedNames({ byLabel, confusion }: Metrics): string[] {
  const rows = Object.entries(byLabel);
  const wrong = rows.filter(
    ([, { gold, predicted, correct, f1 }]) => gold + predicted - 2 * correct >= TELLING && f1 < DISPUTED.f1,
  );
  const isDisputed = (name: string) =>
    wrong.some(
      ([own, { gold }]) =>
        own === name || (gold >= TELLING && confusion[own][name] >= Math.max(TELLING, gold / 2)),
    );
  return rows.map(([name]) => name).filter(isDisputed);
}

/**
 * A few labels alone would wipe out much of what the teacher taught. So its answers are trained on again beside them,
 * without its conventions, and without a word on the names that are overruled. The labels are repeated, to make up a third.
 */
export function withReplay(
  { source, workspace }: Run,
  gold: Document[],
  { overruled = [], conventions = [] }: CheckedTeacher,
): Document[] {
  const { documents = [] } = workspace.known.taught ?? {};
  // An input's class says as much of the other classes.
  if (source.task.exclusive && overruled.length > 0) return gold;
  const trusted = source.names.filter((name) => !overruled.includes(name));
  const stride = Math.ceil(documents.length / MOST_REPLAYED);
  const replay = documents
    .filter((_, index) => index % stride === 0)
    .map((row) => withoutForms(row, row.text, conventions))
    .map((row) => ({
      ...row,
      ...keptIn(row, (name) => trusted.includes(name)),
      covers: trusted.filter((name) => isCovered(row, name)),
    }))
    .filter((row) => overruled.length === 0 || namesIn(row).length > 0);
  const copies = Math.ceil(replay.length / 2 / gold.length);
  return replay.length === 0
    ? gold
    : [...Array.from({ length: copies }, () => gold.map((row) => ({ ...row }))).flat(), ...replay];
}
