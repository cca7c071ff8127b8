// Parquet, a row group at a time, and only the columns that can matter.
import * as parquet from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { z } from 'zod';
import { AcclimateError, throwIfAborted } from '../../errors.js';
import { sum } from '../../numbers.js';
import { invalid, LIMITS, tooLarge } from '../faults.js';
import { isFields, isList, type PlacedValue } from '../gold/entry.js';
import { OTHER_NAMES, OWN_COLUMNS, plainName, PREDICTED, ROLES, TAG_KEYS, TOKEN_KEYS } from '../names.js';
import type { Reading } from '../options.js';
import { asReadError, type TextStream } from '../stream.js';
import { TOOL_KEYS } from '../tools/index.js';

const KEYS = new RegExp(`^(${[...ROLES, ...TAG_KEYS, ...TOKEN_KEYS].join('|')}|target|complete|covers)$`);
const PATTERNS = [KEYS, OWN_COLUMNS, OTHER_NAMES.text, OTHER_NAMES.label, PREDICTED, TOOL_KEYS];
const isRead = (name: string) => PATTERNS.some((pattern) => pattern.test(plainName(name)));

const classes = z.object({ names: z.array(z.string()) });
const hubMetadata = z.object({ info: z.object({ features: z.record(z.string(), z.unknown()) }) });

/** Hugging Face's `datasets` stores a column's classes as numbers, and their names in the file's metadata. */
function namesOfClasses({ key_value_metadata: pairs }: parquet.FileMetaData, column: string | undefined) {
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
  const file = await parquet.asyncBufferFromFile(path);
  const metadata = await parquet.parquetMetadataAsync(file);
  const { children } = parquet.parquetSchema(metadata);
  const names = children.map(({ element }) => element.name);
  const given = ROLES.map((role) => reading.named.pick(role, names));
  const gold =
    reading.named.pick('label', names) ??
    TAG_KEYS.find((key) => key !== 'tags' && names.includes(key)) ??
    names.find((name) => name === 'tags' || OTHER_NAMES.label.test(name));
  // With no column of gold, each label may have its own.
  const mayBeLabel = (at: number) => !reading.ignoreLabels && !gold && children[at].children.length === 0;
  const columns = names.filter((name, at) => given.includes(name) || isRead(name) || mayBeLabel(at));
  const origin = { file: path, format: 'parquet' as const };
  if (columns.length === 0)
    throw invalid('No column is named "text" or "tokens". Name one with --text-column (textColumn).', origin);
  const labelNames = namesOfClasses(metadata, gold);

  let index = 0;
  for (const group of metadata.row_groups) {
    throwIfAborted(reading.signal);
    const chunks = group.columns.filter(({ meta_data }) =>
      columns.includes(meta_data?.path_in_schema[0] ?? ''),
    );
    const bytes = sum(chunks.map(({ meta_data }) => Number(meta_data?.total_uncompressed_size)));
    const limit = `A row group may have ${LIMITS.rowGroupBytes / 2 ** 20} MiB and ${LIMITS.rowGroupRows} rows.`;
    if (bytes > LIMITS.rowGroupBytes || group.num_rows > LIMITS.rowGroupRows)
      throw tooLarge(`${limit} Write the file with a lower row_group_size.`, origin);
    // Given a range of rows instead, the reader would go through all the groups for each.
    const alone = { ...metadata, row_groups: [group], num_rows: group.num_rows };
    for (const row of await parquet.parquetReadObjects({ file, metadata: alone, columns, compressors }))
      yield { value: asJson(row), origin, index: index++, labelNames };
  }
}

export async function* readParquet({ path, file }: TextStream, reading: Reading) {
  try {
    yield* readGroups(path, reading);
  } catch (error) {
    const known = path === file ? asReadError(error, file) : error;
    if (known instanceof AcclimateError) throw known;
    const remedy = 'Give the whole file, and not a pipe or gzip of it.';
    throw invalid(`This is not Parquet, or it is damaged or cut short. ${remedy}`, { file });
  }
}
