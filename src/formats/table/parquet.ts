// Parquet, a row group at a time, and only the columns that can matter.
import {
  asyncBufferFromFile,
  type FileMetaData,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { z } from 'zod';
import { AcclimateError, throwIfAborted } from '../../errors.js';
import type { PlacedValue } from '../gold/entry.js';
import { isFields, isList } from '../gold/fields.js';
import { LIMITS } from '../limits.js';
import { OTHER_NAMES, OWN_COLUMNS, plainName, PREDICTED, ROLES, TAG_KEYS, TOKEN_KEYS } from '../names.js';
import { asReadError, type TextStream } from '../stream.js';
import { TOOL_KEYS } from '../tools/index.js';
import type { Reading } from '../types.js';

const KEYS = [...ROLES, ...OWN_COLUMNS, ...TAG_KEYS, ...TOKEN_KEYS, 'target', 'complete'];
const PATTERNS = [OTHER_NAMES.text, OTHER_NAMES.label, PREDICTED, TOOL_KEYS];
const isRead = (name: string) => KEYS.includes(name) || PATTERNS.some((pattern) => pattern.test(name));

const classes = z.object({ names: z.array(z.string()) });
const hubMetadata = z.object({ info: z.object({ features: z.record(z.string(), z.unknown()) }) });

/** Hugging Face's `datasets` stores a column's classes as numbers, and their names in the file's metadata. */
function namesOfClasses({ key_value_metadata: pairs }: FileMetaData, column: string | undefined) {
  const json = pairs?.find(({ key }) => key === 'huggingface')?.value;
  if (json === undefined || column === undefined) return undefined;
  const feature = hubMetadata.safeParse(JSON.parse(json)).data?.info.features[column];
  const item = isList(feature) ? feature[0] : isFields(feature) ? (feature.feature ?? feature) : undefined;
  return classes.safeParse(item).data?.names;
}

/** 64-bit integers come as bigints. One that a number cannot hold, such as a tweet's id, becomes a string. */
function asJson(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (isList(value)) return value.map(asJson);
  if (!isFields(value) || ArrayBuffer.isView(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, asJson(each)]));
}

async function* readGroups(path: string, reading: Reading): AsyncGenerator<PlacedValue> {
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file);
  const { children } = parquetSchema(metadata);
  const names = children.map(({ element }) => element.name);
  const given = ROLES.map((role) => names[reading.named.find(role, names)] as string | undefined);
  const labelColumn =
    given[ROLES.indexOf('label')] ??
    TAG_KEYS.find((key) => key !== 'tags' && names.includes(key)) ??
    names.find((name) => name === 'tags' || OTHER_NAMES.label.test(name));
  // With no column of gold, each label may have its own.
  const mayBeLabel = (index: number) =>
    !reading.ignoreLabels && !labelColumn && children[index].children.length === 0;
  const columns = names.filter(
    (name, at) => given.includes(name) || isRead(plainName(name)) || mayBeLabel(at),
  );
  const origin = { file: path, format: 'parquet' as const };
  if (columns.length === 0) {
    const message = 'No column is named "text" or "tokens". Name one with --text-column (textColumn).';
    throw new AcclimateError('INPUT_INVALID', message, origin);
  }
  const labelNames = namesOfClasses(metadata, labelColumn);

  let index = 0;
  for (const group of metadata.row_groups) {
    throwIfAborted(reading.signal);
    const bytes = group.columns
      .filter(({ meta_data: chunk }) => columns.includes(chunk?.path_in_schema[0] ?? ''))
      .reduce((total, { meta_data: chunk }) => total + Number(chunk?.total_uncompressed_size), 0);
    if (bytes > LIMITS.rowGroupBytes || group.num_rows > LIMITS.rowGroupRows) {
      const message =
        `A row group may have ${LIMITS.rowGroupBytes / 2 ** 20} MiB and ${LIMITS.rowGroupRows} rows. ` +
        'Write the file with a lower row_group_size.';
      throw new AcclimateError('LIMIT_EXCEEDED', message, origin);
    }
    // Given a range of rows instead, the reader would go through all the groups for each.
    const alone = { ...metadata, row_groups: [group], num_rows: group.num_rows };
    for (const row of await parquetReadObjects({ file, metadata: alone, columns, compressors }))
      yield { value: asJson(row), origin, index: index++, labelNames };
  }
}

export async function* readParquet(
  { path, file }: TextStream,
  reading: Reading,
): AsyncGenerator<PlacedValue> {
  try {
    yield* readGroups(path, reading);
  } catch (error) {
    if (error instanceof AcclimateError) throw error;
    const known = path === file ? asReadError(error, file) : undefined;
    if (known instanceof AcclimateError) throw known;
    const message =
      'This is not Parquet, or it is damaged or cut short. Give the whole file, and not a pipe or gzip of it.';
    throw new AcclimateError('INPUT_INVALID', message, { file });
  }
}
