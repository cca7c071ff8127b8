import type { Place } from '../../errors.js';
import type { Range } from '../../text/document.js';
import { invalid, LIMITS, tooLarge, unstorable } from '../faults.js';
import type { GivenSpan } from '../gold/entry.js';
import { spanOf } from '../gold/ranges.js';
import { TextStream } from '../stream.js';

const NOT_ANAFORA =
  'This is not Anafora XML, which has <data>, <annotations> and <entity>. Leave it out of the input.';
const NOT_XML =
  'This XML is not well formed. Check that it is whole, and that < and & in values are escaped.';

function toEntity(fields: Map<string, string>, place: Place): GivenSpan {
  const [id, span, label] = ['id', 'span', 'type'].map((field) => fields.get(field)?.trim() ?? '');
  const name = id ? `The entity ${id.slice(0, 200)}` : 'This entity';
  if (!label) throw invalid(`${name} has no <type>. Give it one.`, place);
  const parts = span.split(';').map((part) => {
    const match = /^\s*(\d+)\s*,\s*(\d+)\s*$/.exec(part);
    if (match) return { start: Number(match[1]), end: Number(match[2]) };
    throw invalid(`${name} has no valid <span>. Write it as 3,7 or, for several parts, 3,7;12,18.`, place);
  });
  return { ...spanOf(parts, label), name, place };
}

export async function readEntities(file: string, signal?: AbortSignal): Promise<GivenSpan[]> {
  const { default: sax } = await import('sax');
  const parser = sax.parser(true, { position: true });
  const here = () => ({ file, line: parser.line + 1 });
  const entities: GivenSpan[] = [];
  const path: string[] = [];
  let entity: { fields: Map<string, string>; place: Place } | undefined;
  let sawRoot = false as boolean;
  // The parser's own error can quote the file.
  parser.onerror = () => {
    throw invalid(NOT_XML, here());
  };
  parser.onopentag = ({ name }) => {
    if (path.push(name) > LIMITS.nesting)
      throw tooLarge(`XML may nest ${LIMITS.nesting} deep. Check that this is an Anafora file.`, here());
    const isAnnotation = path.length === 3 && path[1] === 'annotations';
    const isStray = isAnnotation
      ? name !== 'entity' && name !== 'relation'
      : path.length === 2 && name === 'entity';
    if (path[0] !== 'data' || isStray) throw invalid(NOT_ANAFORA, here());
    sawRoot = true;
    if (isAnnotation && name === 'entity') entity = { fields: new Map(), place: here() };
  };
  parser.ontext = parser.oncdata = (text) => {
    if (path.length === 4) entity?.fields.set(path[3], (entity.fields.get(path[3]) ?? '') + text);
  };
  parser.onclosetag = () => {
    path.pop();
    if (path.length !== 2 || !entity) return;
    entities.push(toEntity(entity.fields, entity.place));
    entity = undefined;
  };

  for await (const chunk of new TextStream(file, signal)) parser.write(chunk);
  if (!sawRoot) throw invalid(NOT_ANAFORA, here());
  parser.close();
  return entities;
}

export function escapeXml(value: string): string {
  if (/(?![\t\n\r\x7F-\x9F])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/u.test(value))
    throw unstorable('A label or id holds a character', 'XML');
  return value.replace(/[&<>\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** One document's XML, piece by piece. */
export function* formatEntities(document: string, entities: { parts: Range[]; label: string }[]) {
  yield '<?xml version="1.0" encoding="UTF-8"?>\n<data>\n\t<annotations>\n';
  for (const [index, { parts, label }] of entities.entries()) {
    yield `\t\t<entity>\n\t\t\t<id>${index + 1}@e@${escapeXml(document)}@system</id>\n`;
    yield `\t\t\t<span>${parts.map(({ start, end }) => `${start},${end}`).join(';')}</span>\n`;
    yield `\t\t\t<type>${escapeXml(label)}</type>\n\t\t</entity>\n`;
  }
  yield '\t</annotations>\n</data>\n';
}
