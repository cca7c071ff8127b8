// WebAnno TSV 3, as INCEpTION exports it. Each sentence reads as one of CoNLL does.
import type { LabelledSpan } from '../../text/document.js';
import { invalid, unclear } from '../faults.js';
import type { Entry } from '../gold/entry.js';
import { addToken, type Sentence } from '../gold/tokens.js';
import { flagOf } from '../names.js';
import type { Reading } from '../options.js';
import type { TextStream } from '../stream.js';

/** A column of a span layer. */
type Feature = { layer: string; name: string };

/** The token's number, which has a dot for a part of a token, its offsets, and the token. */
const TOKEN = /^\d+-\d+(\.\d+)?\t(\d+)-(\d+)\t([^\t]*)/;
/** Stacked annotations are divided by bars. One that has a number may go on over several tokens. */
const ANNOTATION = /((?:\\.|[^\\|[])+)(?:\[(\d+)\])?/g;
const USUAL_LAYER = /\.NamedEntity$|^webanno\.custom\./;

const unescaped = (value: string) =>
  value.replace(/\\(.)/g, (_, mark: string) => (/[tnrfb]/.test(mark) ? ' ' : mark));
const shortName = (layer: string) => layer.slice(layer.lastIndexOf('.') + 1);

/** A document with no annotations may declare no layer. */
function goldColumn(features: Feature[], { named, labelColumn }: Reading, file: string): number {
  const names = [...features.map(({ name }) => name), ...features.map(({ layer }) => shortName(layer))];
  const given = named.pick('label', names);
  const isWanted = (layer: string) => (labelColumn ? shortName(layer) === given : USUAL_LAYER.test(layer));
  const holdsGold = ({ layer, name }: Feature) => name !== 'identifier' && isWanted(layer);
  const wanted = features.filter((each) => each.name === given || holdsGold(each));
  if (wanted.length <= 1) return features.indexOf(wanted[0]);
  const listed = wanted.map(({ layer, name }) => `${shortName(layer)} (${name})`).join(', ');
  const remedy = `Name one, or its feature, with ${flagOf('label')}.`;
  throw unclear(`Several layers could hold the gold: ${listed}. ${remedy}`, { file });
}

export async function* readWebAnno(stream: TextStream, reading: Reading): AsyncGenerator<Entry> {
  const features: Feature[] = [];
  const spans = new Map<string, LabelledSpan>();
  let column: number | undefined;
  let open: Sentence | undefined;
  // How the lines of the open sentence start, and from the file's offsets to its own in the latest token.
  let [start, shift] = ['', 0];
  const closed = (sentence: Sentence) =>
    column === -1 ? sentence : { ...sentence, spans: [...spans.values()] };
  for await (const { text, line } of stream.lines()) {
    if (text.startsWith('#T_SP=')) {
      const [layer, ...names] = text.slice('#T_SP='.length).trim().split('|');
      features.push(...(names.length > 0 ? names : ['']).map((name) => ({ layer, name })));
    }
    if (text.startsWith('#')) continue;
    const origin = { file: stream.file, line, format: 'conll' as const };
    if (!open || !text.startsWith(start)) {
      if (open) yield closed(open);
      open = { text: '', words: [], origin };
      spans.clear();
    }
    start = text.slice(0, text.indexOf('-') + 1);
    column ??= reading.ignoreLabels ? -1 : goldColumn(features, reading, stream.file);
    const [match, cells] = [TOKEN.exec(text), text.split('\t').slice(3)];
    const cell = column < 0 ? '_' : cells.at(column)?.trim();
    if (!match || !cell)
      throw invalid('This is not a whole token of WebAnno TSV 3. Export it again.', origin);
    let range = { start: Number(match[2]) + shift, end: Number(match[3]) + shift };
    if (match.at(1) === undefined) {
      range = addToken(open, unescaped(match[4].trim()));
      shift = range.start - Number(match[2]);
    }
    for (const found of cell === '_' ? [] : cell.matchAll(ANNOTATION)) {
      const { layer, name } = features[column];
      if (found[1] === '*' && name)
        throw invalid('An annotation of this token has no label. Give it one, or delete it.', origin);
      const key = found.at(2) ?? `${line}:${found.index}`;
      const { start, end } = spans.get(key) ?? range;
      const label = name ? unescaped(found[1]) : shortName(layer);
      spans.set(key, { start: Math.min(start, range.start), end: Math.max(end, range.end), label });
    }
  }
  if (open) yield closed(open);
}
