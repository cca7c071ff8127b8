import { AcclimateError } from '../errors.js';
import type { ClassifierPrediction, Document, InputRecord, TaggerPrediction } from '../text/document.js';
import type { OffsetUnit } from '../text/offsets.js';
import { chooseAnnotations } from './standoff/anafora-layout.js';
import { readEntities } from './standoff/anafora-xml.js';
import { readBrat } from './standoff/brat.js';
import { readConll } from './conll/read.js';
import { type Data, splitData } from './data.js';
import { emitWarning, type ReadOptions } from './documents.js';
import { pacer, untilAborted } from './pace.js';
import { spanOf } from './gold/ranges.js';
import { type GivenSpan, parsePredicted, type RecordPlace } from './gold/entry.js';
import { readRecords } from './rows.js';
import { openSources, type Source } from './sources.js';
import type { Reading } from './types.js';

export type PredictionData = Data<
  TaggerPrediction | ClassifierPrediction | Partial<Pick<InputRecord, 'id' | 'text' | 'spans' | 'label'>>
>;

/** A prediction as it was given. It may lack its text, so its offsets are not yet converted. */
export interface GivenPrediction {
  id?: string | number | undefined;
  text?: string | undefined;
  spans?: GivenSpan[] | undefined;
  label?: string | undefined;
  unit: OffsetUnit;
  origin: Document['origin'];
}

function fromRecord(value: unknown, place: RecordPlace, unit: OffsetUnit): GivenPrediction {
  const { id, text, spans, label } = parsePredicted(value, place);
  const { origin } = place;
  return {
    id: id ?? undefined,
    text: text ?? undefined,
    spans: spans ?? undefined,
    label: label?.toString(),
    unit,
    origin,
  };
}

async function* readSource(
  { name, format, xmlFiles, annFile, stream }: Source,
  reading: Reading,
): AsyncGenerator<GivenPrediction> {
  if (format === 'text') return;
  if (format === 'anafora') {
    if (xmlFiles.length === 0) return;
    const xml = chooseAnnotations(xmlFiles, 'system');
    const spans = (await readEntities(xml, reading.signal)).map(({ parts, label }) => spanOf(parts, label));
    yield { id: name, spans, unit: 'anafora', origin: { file: xml, format } };
  } else if (format === 'brat') {
    if (annFile !== undefined)
      yield { id: name, ...(await readBrat(stream, annFile, reading)), unit: 'index' };
  } else if (format === 'conll') {
    for await (const row of readConll(stream, reading)) {
      if (!row.spans)
        throw new AcclimateError('INPUT_INVALID', 'This row has no predicted tag. Add it.', row.origin);
      yield { ...row, unit: 'index' };
    }
  } else {
    for await (const { value, place, unit } of readRecords(stream, format, reading))
      yield fromRecord(value, place, unit);
  }
}

/** `labelColumn` is meant for the gold. So is `format`, which serves only a file whose own is unclear. */
export async function* readPredictions(
  data: PredictionData,
  { format, signal, onWarning = emitWarning, ...columns }: Omit<ReadOptions, 'ignoreLabels'> = {},
): AsyncGenerator<GivenPrediction> {
  const given = splitData(data);
  const pace = pacer(signal);
  if ('items' in given) {
    let index = 0;
    for await (const item of untilAborted(given.items, signal)) {
      yield fromRecord(item, { origin: {}, index: index++ }, 'index');
      await pace();
    }
    return;
  }
  const reading = {
    ...columns,
    labelColumn: undefined,
    ignoreLabels: false,
    predicted: true,
    signal,
    warn: onWarning,
  };
  const sources = openSources(given.paths, { ...reading, fallbackFormat: format }, (listed) => {
    // In an Anafora or brat folder, a text alone is a document with no prediction, which scoring reports.
    const stray = listed.find((each) => each.format === 'text');
    if (!stray || listed.some((each) => each.format === 'anafora' || each.format === 'brat')) return;
    const message =
      'This is plain text, which holds no predictions. ' +
      'Give JSON Lines, CSV, CoNLL, a brat or Anafora folder, or a .tsv file with a label on each line.';
    throw new AcclimateError('INPUT_INVALID', message, { file: stray.file });
  });
  for await (const source of sources) {
    for await (const prediction of readSource(source, reading)) {
      yield prediction;
      await pace();
    }
  }
}
