import { AcclimateError } from '../errors.js';
import type { InputFormat, InputRecord, Prediction } from '../text/document.js';
import { hasLabels } from '../text/labels.js';
import { type Data, splitData } from './data.js';
import { readingOf, type ReadOptions } from './documents.js';
import { collectEntries, readItems, readSource } from './entries.js';
import { listClasses, settleClasses } from './gold/classes.js';
import type { Entry } from './gold/entry.js';
import { refuse } from './gold/fields.js';
import { withoutRepeats } from './gold/repeats.js';
import { openSources } from './sources.js';
import type { Reading } from './types.js';

export type PredictionData = Data<
  Prediction | Partial<Pick<InputRecord, 'id' | 'text' | 'spans' | 'label' | 'labels'>>
>;

/** A prediction as it was given. It may lack its text, so its offsets are not yet converted. */
export type GivenPrediction = Entry;

const isStandoff = (format: InputFormat | undefined) => format === 'anafora' || format === 'brat';

async function* partsOf(data: PredictionData, fallbackFormat: InputFormat | undefined, reading: Reading) {
  const given = splitData(data);
  if ('items' in given) {
    yield readItems(given.items, reading);
    return;
  }
  const isText = ({ format }: { format: InputFormat }) => format === 'text' || format === 'lines';
  const sources = openSources(given.paths, { ...reading, fallbackFormat }, (listed) => {
    // In an Anafora or brat folder, a text alone is a document with no prediction, which scoring reports.
    const stray = listed.find(isText);
    if (!stray || listed.some(({ format }) => isStandoff(format))) return;
    const message =
      'This is plain text, which holds no predictions. ' +
      'Give JSON Lines, CSV, CoNLL, a brat or Anafora folder, or a .tsv file with a label on each line.';
    throw new AcclimateError('INPUT_INVALID', message, { file: stray.file });
  });
  for await (const source of sources) if (!isText(source)) yield readSource(source, reading);
}

/** `labelColumn` is meant for the gold. So is `format`, which serves only a file whose own is unclear. */
export async function* readPredictions(
  data: PredictionData,
  options: Omit<ReadOptions, 'ignoreLabels'> = {},
): AsyncGenerator<GivenPrediction> {
  const reading = { ...readingOf(options), labelColumn: undefined, predicted: true };
  const given = await collectEntries(partsOf(data, options.format, reading), reading);
  listClasses(given, reading);
  const entries = await withoutRepeats(given, reading);
  settleClasses(entries, reading);
  if (!entries.some(hasLabels) && entries.length > 0 && !isStandoff(entries[0].origin.format))
    throw refuse(
      entries[0],
      (row) => `There is no prediction in ${row}. Give it "spans", tags, a "label" or "labels".`,
    );
  for (const entry of entries) {
    if (!isStandoff(entry.origin.format)) yield entry;
    else if (entry.spans) yield { ...entry, id: entry.usualId };
  }
}
