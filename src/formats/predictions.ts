import { AcclimateError } from '../errors.js';
import type { ClassifierPrediction, Document, InputRecord, TaggerPrediction } from '../text/document.js';
import type { OffsetUnit } from '../text/offsets.js';
import { chooseAnnotations } from './anafora-layout.js';
import { readEntities } from './anafora-xml.js';
import { readConll } from './conll.js';
import { type Data, splitData } from './data.js';
import { emitWarning, type ReadOptions } from './documents.js';
import { readJsonValues } from './jsonl.js';
import { pacer, untilAborted } from './pace.js';
import { spanOf } from './ranges.js';
import { type GivenSpan, parsePredicted, type RecordPlace } from './record.js';
import { findSources, type Source } from './sources.js';
import { readTsvLabels } from './tsv.js';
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
  { file, name, format, xmlFiles }: Source,
  reading: Reading,
): AsyncGenerator<GivenPrediction> {
  const { signal } = reading;
  if (format === 'jsonl') {
    for await (const { value, origin } of readJsonValues(file, signal))
      yield fromRecord(value, { origin }, 'codePoint');
  } else if (format === 'anafora' && xmlFiles.length > 0) {
    const xml = chooseAnnotations(xmlFiles, 'system');
    const spans = (await readEntities(xml, signal)).map(({ parts, label }) => spanOf(parts, label));
    yield { id: name, spans, unit: 'anafora', origin: { file: xml, format } };
  } else if (format === 'conll' || format === 'tsv') {
    for await (const row of format === 'conll' ? readConll(file, reading) : readTsvLabels(file, signal)) {
      if (!row.spans && row.label === undefined) {
        throw new AcclimateError(
          'INPUT_INVALID',
          'This row has no predicted tag or label. Add it.',
          row.origin,
        );
      }
      yield { ...row, unit: 'index' };
    }
  }
}

/** `format` is used only for a file whose own format is unclear, since it is meant for the gold. */
export async function* readPredictions(
  data: PredictionData,
  { format, signal, onWarning = emitWarning }: Omit<ReadOptions, 'ignoreLabels'> = {},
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
  const reading = { ignoreLabels: false, signal, warn: onWarning };
  const sources = await findSources(given.paths, { ...reading, fallbackFormat: format });
  // In an Anafora folder, a text with no XML is a document with no prediction, which scoring reports.
  const stray = sources.find((source) => source.format === 'text');
  if (stray && !sources.some((source) => source.format === 'anafora')) {
    const message =
      'This is plain text, which holds no predictions. Give JSON Lines, CoNLL, an Anafora folder, ' +
      'or a .tsv file with a label on each line.';
    throw new AcclimateError('INPUT_INVALID', message, { file: stray.file });
  }
  for (const source of sources) {
    for await (const prediction of readSource(source, reading)) {
      yield prediction;
      await pace();
    }
  }
}
