import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { readDocuments } from '../../dist/formats/index.js';

export const SEEDED = { seed: 7, numRuns: 100 };

const root = mkdtempSync(join(tmpdir(), 'acclimate-formats-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** A new folder that holds these files, by relative path. */
export function folderOf(files = {}) {
  const folder = mkdtempSync(join(root, 'case-'));
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents);
  }
  return folder;
}

export const fileOf = (name, contents) => join(folderOf({ [name]: contents }), name);

export const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

export async function read(data, options) {
  const documents = [];
  for await (const document of readDocuments(data, { onWarning() {}, ...options })) documents.push(document);
  return documents;
}

export async function warningsOf(data, options) {
  const warnings = [];
  await read(data, { ...options, onWarning: (message) => warnings.push(message) });
  return warnings;
}

/** A document's entities as [label, text]. */
export const entitiesOf = ({ text, spans }) =>
  spans.map(({ start, end, label }) => [label, text.slice(start, end)]);

/** Anafora XML for entities given as [span, type]. */
export function anaforaXml(entities) {
  const elements = entities.map(
    ([span, type], index) =>
      `<entity><id>${index + 1}@e@gold</id><span>${span}</span><type>${type}</type></entity>\n`,
  );
  return `<?xml version="1.0"?>\n<data><annotations>\n${elements.join('')}</annotations></data>\n`;
}

/** The files of one Anafora document, for `folderOf`. */
export function anaforaFiles(path, text, entities) {
  const file = `${path}/${path.split('/').at(-1)}`;
  return { [file]: text, [`${file}.TimeNorm.gold.completed.xml`]: anaforaXml(entities) };
}

export const failure = (code, pattern = /./) => ({ code, message: expect.stringMatching(pattern) });

/** The ways in which one file gets saved. */
export const SAVED_FORMS = {
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  CR: (text) => text.replaceAll('\n', '\r'),
  'a byte-order mark': (text) => `\uFEFF${text}`,
  'trailing spaces': (text) => text.replaceAll('\n', '  \n'),
  'blank lines around it': (text) => `\n \n${text}\n\t\n\n`,
  'no last line break': (text) => text.trimEnd(),
};

export const contentOf = (documents) => documents.map((document) => ({ ...document, origin: undefined }));
