// WebAnno TSV 3, as INCEpTION exports it. Each sentence reads as one of CoNLL does.
import { AcclimateError } from '../../errors.js';
import type { LabelledSpan } from '../../text/document.js';
import type { Entry } from '../gold/entry.js';
import { COUNTS } from '../gold/ranges.js';
import { Sentence } from '../gold/tokens.js';
import { readLines } from '../lines/decode.js';
import { flagOf } from '../names.js';
import type { TextStream } from '../stream.js';
import type { Reading } from '../types.js';

/** A column of a span layer. */
interface Feature {
  layer: string;
  name: string;
}

/** The token's number, which has a dot for a part of a token, its offsets, and the token. */
const TOKEN = /^\d+-\d+(\.\d+)?\t(\d+)-(\d+)\t([^\t]*)/;
/** Stacked annotations are divided by bars. One that has a number may go on over several tokens. */
const ANNOTATION = /((?:\\.|[^\\|[])+)(?:\[(\d+)\])?/g;

const unescaped = (value: string) =>
  value.replace(/\\(.)/g, (_, mark: string) => (/[tnrfb]/.test(mark) ? ' ' : mark));
const shortName = (layer: string) => layer.slice(layer.lastIndexOf('.') + 1);

/** A document with no annotations may declare no layer. */
function goldColumn(features: Feature[], { named, labelColumn }: Reading, file: string): number {
  const names = [...features.map(({ name }) => name), ...features.map(({ layer }) => shortName(layer))];
  const given = names[named.find('label', names)] as string | undefined;
  const isWanted = ({ layer, name }: Feature) =>
    labelColumn === undefined
      ? /\.NamedEntity$|^webanno\.custom\./.test(layer)
      : name === given || shortName(layer) === given;
  const wanted = features.filter(
    (each) => isWanted(each) && (each.name !== 'identifier' || given === each.name),
  );
  if (wanted.length <= 1) return features.indexOf(wanted[0]);
  const listed = wanted.map(({ layer, name }) => `${shortName(layer)} (${name})`).join(', ');
  const message = `Several layers could hold the gold: ${listed}. Name one, or its feature, with ${flagOf('label')}.`;
  throw new AcclimateError('FORMAT_UNCLEAR', message, { file });
}

export async function* readWebAnno(stream: TextStream, reading: Reading): AsyncGenerator<Entry> {
  const { file } = stream;
  const features: Feature[] = [];
  let column: number | undefined;
  let open: { sentence: Sentence; spans: Map<string, LabelledSpan> } | undefined;
  /** How the lines of the open sentence start. */
  let start = '';
  /** From the file's offsets to the sentence's, in the latest token. */
  let shift = 0;
  function* close(): Generator<Entry> {
    if (!open) return;
    const { text, words, place } = open.sentence;
    const spans = column === -1 ? undefined : [...open.spans.values()];
    open = undefined;
    yield { text, words, spans, counts: COUNTS.exact, origin: { ...place, format: 'conll' } };
  }
  for await (const { text, line } of readLines(stream)) {
    if (text.startsWith('#T_SP=')) {
      const [layer, ...names] = text.slice('#T_SP='.length).trim().split('|');
      features.push(...(names.length > 0 ? names : ['']).map((name) => ({ layer, name })));
    }
    if (!text.trim() || text.startsWith('#')) continue;
    if (!text.startsWith(start)) yield* close();
    start = text.slice(0, text.indexOf('-') + 1);
    const invalid = (message: string) => new AcclimateError('INPUT_INVALID', message, { file, line });
    column ??= reading.ignoreLabels ? -1 : goldColumn(features, reading, file);
    const match = TOKEN.exec(text);
    const cell =
      column < 0
        ? '_'
        : text
            .split('\t')
            .at(3 + column)
            ?.trim();
    if (!match || !cell) throw invalid('This is not a whole token of WebAnno TSV 3. Export the file again.');
    open ??= { sentence: new Sentence({ file, line }), spans: new Map() };
    let range = { start: Number(match[2]) + shift, end: Number(match[3]) + shift };
    if (match.at(1) === undefined) {
      range = open.sentence.add(unescaped(match[4].trim()));
      shift = range.start - Number(match[2]);
    }
    for (const found of cell === '_' ? [] : cell.matchAll(ANNOTATION)) {
      const { layer, name } = features[column];
      if (found[1] === '*' && name)
        throw invalid('An annotation of this token has no label. Give it one, or delete it.');
      const key = found.at(2) ?? `${line}:${found.index}`;
      const earlier = open.spans.get(key) ?? range;
      const label = name ? unescaped(found[1]) : shortName(layer);
      open.spans.set(key, {
        start: Math.min(earlier.start, range.start),
        end: Math.max(earlier.end, range.end),
        label,
      });
    }
  }
  yield* close();
}
