// Whether `a,b` is two labels. A class may have a comma in its name, so the other labels must show it.
import { placeOf } from '../faults.js';
import type { Entry } from '../gold/entry.js';
import type { Reading } from '../options.js';

/** Of several in one label, the first divides it. */
const SEPARATORS = ['|', ';', ',', '#'];
const DECIMAL = /^-?\d+,\d+$/;
const NUMBERS = /^(0|[1-9]\d*)([,;|#] ?(0|[1-9]\d*))+$/;

type Doubt = (label: string, message: string) => void;

const partsOf = (label: string, separator: string) => label.split(separator).map((part) => part.trim());

function separatorIn(label: string, known: ReadonlySet<string>): string | undefined {
  return SEPARATORS.find((separator) => {
    const parts = partsOf(label, separator);
    if (parts.length < 2 || parts.includes('')) return false;
    const found = parts.filter((part) => known.has(part)).length;
    const isTight = !label.includes(`${separator} `);
    return found === parts.length || (isTight && (found > 0 || /\p{L}[,;]\p{L}/u.test(label)));
  });
}

/** Whether labels such as `3,5` are ratings. A list names no number twice, and halves are seldom all that it has. */
function areDecimals(labels: string[], known: ReadonlySet<string>, doubt: Doubt): boolean {
  const pairs = labels.map((label) => label.split(','));
  const isKnown = (part: string) => known.has(part);
  const isNoList = ([whole, part]: string[]) => whole === part || whole.startsWith('-') || /^0\d/.test(part);
  if (pairs.some(isNoList) || !pairs.flat().some(isKnown)) return true;
  const areHalves = pairs.every(([, part]) => /^([27]?5|5?0)$/.test(part));
  if (!areHalves && pairs.flat().every(isKnown)) return false;
  const decimals = areHalves || pairs.some(([whole, part]) => Number(whole) > Number(part));
  const reading = decimals
    ? `a decimal number. If it is two, write [${labels[0]}], or give --label-names (labelNames).`
    : 'two. If it is one class, name it in --label-map, as CLASS=CLASS (labelMap).';
  doubt(labels[0], `The label ${labels[0]} was read as ${reading}`);
  return decimals;
}

/** The parts, of which two may be one of the `names`. */
function divided(label: string, separator: string, names: ReadonlySet<string>): string[] {
  const parts: string[] = [];
  for (const part of label.split(separator)) {
    const isRest = parts.length > 0 && names.has(`${parts[parts.length - 1]}${separator}${part}`.trim());
    parts.push(isRest ? [parts.pop(), part].join(separator) : part);
  }
  return parts.map((part) => part.trim()).filter(Boolean);
}

/** Gives the labels in an entry's `label`. */
export function labelSplitter(entries: Entry[], reading: Reading): (label: string, entry: Entry) => string[] {
  const { meant, labelNames, multiLabel, predicted, warn } = reading;
  const names = new Set([...meant, ...entries.flatMap(({ labels }) => labels ?? [])]);
  const known = new Set(names);
  for (const { label } of entries) if (label !== undefined) known.add(label);
  const written = [...known].slice(names.size);
  // As Spark and PostgreSQL print a list.
  if (written.every((label) => /^[[{].*[\]}]$/.test(label)) && written.some((label) => label.includes(',')))
    return (label) => (names.has(label) ? [label] : divided(label.slice(1, -1), ',', names));

  const doubt: Doubt = (given, message) =>
    warn(placeOf(entries.find(({ label }) => label === given)?.origin ?? {}) + message);
  const numbers = written.filter((label) => NUMBERS.test(label));
  const areLists = Boolean(labelNames ?? multiLabel) || numbers.some((each) => /\D.+\D/.test(each));
  const pairs = written.filter((label) => DECIMAL.test(label));
  const areRatings = !areLists && pairs.length > 0 && areDecimals(pairs, known, doubt);
  const shown = new Set(areLists ? numbers.map((label) => /\D/.exec(label)?.[0]) : []);
  for (const label of written) {
    const separator = areRatings && DECIMAL.test(label) ? undefined : separatorIn(label, known);
    if (separator === undefined) continue;
    shown.add(separator);
    for (const part of partsOf(label, separator)) known.add(part);
  }
  const isName = (label: string) =>
    label.includes(', ') &&
    !/^\d+,|[|;#]/.test(label) &&
    !partsOf(label, ',').some((part) => known.has(part));
  const whole = shown.has(',') && !entries.some(({ multi }) => multi) ? written.filter(isName) : [];
  for (const label of whole) names.add(label);
  if (whole.length > 0)
    doubt(whole[0], 'This label was read as one, as no other has its parts. For several, write a list.');

  return (label, { multi, origin }) => {
    // A classifier's own predictions are one class each.
    if (names.has(label) || origin.predicted || (predicted && origin.file === undefined)) return [label];
    const divides = (mark: string) =>
      mark === '#' ? shown.has(mark) && !label.endsWith(mark) : shown.has(mark) || multi;
    const separator = SEPARATORS.find((mark) => label.includes(mark) && divides(mark));
    return separator === undefined ? [label] : divided(label, separator, names);
  };
}
