// One text, several annotations: by several people, or in several passes.
import { invalid, placeOf } from '../faults.js';
import { groupBy, mapPaced } from '../lists.js';
import type { Reading } from '../options.js';
import type { Entry, GivenSpan } from './entry.js';

const keyOf = ({ start, end, label }: GivenSpan) => JSON.stringify([start, end, label]);
const contentOf = ({ spans, labels, complete }: Entry) =>
  JSON.stringify([spans?.map(keyOf).sort(), labels?.toSorted(), complete]);

/** Passes add up where none contradicts another on a type that it marks, or on a place. */
function merged<Each extends Entry>(passes: Each[]): Each | undefined {
  const classes = passes.filter(({ labels }) => labels);
  const labels = [...new Set(classes.flatMap((pass) => pass.labels ?? []))];
  const closed = classes.filter(({ complete }) => complete !== false);
  if (closed.some((pass) => pass.labels?.length !== labels.length)) return undefined;
  const all = new Map(passes.flatMap(({ spans = [] }) => spans.map((span) => [keyOf(span), span] as const)));
  const union = [...all.values()].sort((a, b) => a.start - b.start);
  const whole = passes.filter(({ spans, complete }) => spans && complete !== false);
  const sizeOf = ({ spans = [] }: Entry) => new Set(spans.map(keyOf)).size;
  const lacksSome = (pass: Entry) => {
    const types = new Set(pass.spans?.map(({ label }) => label));
    return union.filter(({ label }) => types.has(label)).length > sizeOf(pass);
  };
  const overlaps = union.some(({ start }, index) => index > 0 && start < union[index - 1].end);
  if (whole.some(lacksSome) || (overlaps && passes.every((pass) => sizeOf(pass) < union.length)))
    return undefined;
  // Annotation tools write an empty list for a row with no class, too.
  if (classes.length > 0 && union.length === 0) return closed.at(0) ?? { ...classes[0], labels };
  const first = passes.find(({ spans }) => spans?.length) ?? passes[0];
  const complete = whole.length > 0 ? undefined : false;
  const covers = whole.every((pass) => pass.covers) ? whole.flatMap((pass) => pass.covers ?? []) : [];
  return {
    ...first,
    covers: covers.length > 0 ? covers : undefined,
    spans: union,
    labels: classes.length > 0 ? labels : undefined,
    complete,
  };
}

function chosen<Each extends Entry>(annotations: Each[]): Each {
  if (annotations.every(({ rank }) => rank !== undefined))
    return annotations.reduce((best, other) => (String(other.rank) >= String(best.rank) ? other : best));
  const contents = annotations.map(contentOf);
  // What more than half of them say is in the middle.
  const middle = contents.toSorted()[contents.length >> 1];
  const agreeing = annotations.filter((_, index) => contents[index] === middle);
  const found = merged(annotations) ?? (2 * agreeing.length > annotations.length ? agreeing[0] : undefined);
  if (found) return found;
  const other = annotations[contents.findIndex((content) => content !== contents[0])];
  const message =
    `This text is repeated, and its annotations disagree; another is in ${placeOf(other.origin).slice(0, -2)}. ` +
    "Keep one annotation of each text, such as the reviewed one or one annotator's, or give each row its own id.";
  throw invalid(message, annotations[0].origin);
}

/** Rows are of one text where they also share their id or their tool's task. Others may repeat on purpose. */
export async function withoutRepeats<Each extends Entry>(entries: Each[], { pace, warn }: Reading) {
  const known = entries.filter(({ task, id, text }) => (task ?? id) !== undefined && text !== undefined);
  // Most ids are alone, and their texts need no comparing.
  const groups = [...groupBy(known, ({ task, id }) => task ?? String(id)).values()]
    .filter((all) => all.length > 1)
    .map((all) => all.filter(({ origin }) => origin.file !== undefined))
    .flatMap((all) => [...groupBy(all, ({ text, target }) => JSON.stringify([target, text])).values()]);
  const replaced = new Map<Each, Each[]>();
  const repeated: Entry[] = [];
  await mapPaced(groups, pace, (group) => {
    const [first, ...others] = group;
    const isCopy = (entry: Entry) =>
      !entry.task && entry.origin.file === first.origin.file && contentOf(entry) === contentOf(first);
    if (others.every(isCopy)) return;
    const annotations = group.filter(({ spans, labels }) => spans ?? labels);
    if (annotations.length > 1) repeated.push(first);
    const kept = annotations.length > 1 ? chosen(annotations) : (annotations.at(0) ?? first);
    for (const entry of group) replaced.set(entry, entry === first ? [kept] : []);
  });
  const found = `${repeated.length} repeated text(s) have several annotations, and each is read once`;
  const rule = "as Label Studio's ground truth or latest, or else as their sum or their majority";
  if (repeated.length > 0) warn(`${placeOf(repeated[0].origin)}${found}: ${rule}.`);
  return replaced.size > 0 ? entries.flatMap((entry) => replaced.get(entry) ?? entry) : entries;
}
