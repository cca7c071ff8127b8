import { AcclimateError, type Place } from '../../errors.js';
import type { Range } from '../../text/document.js';
import { LIMITS } from '../limits.js';
import { TextStream } from '../stream.js';

/** An entity, in Anafora's offsets. */
export interface Entity {
  parts: Range[];
  label: string;
}

export interface ReadEntity extends Entity {
  /** What errors call it. */
  name: string;
  place: Place;
}

function toEntity(fields: Map<string, string>, place: Place): ReadEntity {
  const [id, span, label] = ['id', 'span', 'type'].map((field) => fields.get(field)?.trim() ?? '');
  const name = id ? `The entity ${id.slice(0, 200)}` : 'This entity';
  if (!label) throw new AcclimateError('INPUT_INVALID', `${name} has no <type>. Give it one.`, place);
  const parts = span.split(';').map((part) => {
    const match = /^\s*(\d+)\s*,\s*(\d+)\s*$/.exec(part);
    if (match) return { start: Number(match[1]), end: Number(match[2]) };
    const message = `${name} has no valid <span>. Write it as 3,7 or, for several parts, 3,7;12,18.`;
    throw new AcclimateError('INPUT_INVALID', message, place);
  });
  return { parts, label, name, place };
}

export async function readEntities(file: string, signal?: AbortSignal): Promise<ReadEntity[]> {
  const { default: sax } = await import('sax');
  const parser = sax.parser(true, { position: true });
  const here = () => ({ file, line: parser.line + 1 });
  const entities: ReadEntity[] = [];
  const path: string[] = [];
  let entity: { fields: Map<string, string>; place: Place } | undefined;
  let sawRoot = false as boolean;
  const notAnafora = () => {
    const message =
      'This is not Anafora XML, which has <data>, <annotations> and <entity>. Leave it out of the input.';
    return new AcclimateError('INPUT_INVALID', message, here());
  };

  // The parser's own error can quote the file.
  parser.onerror = () => {
    const message =
      'This XML is not well formed. Check that it is whole, and that < and & in values are escaped.';
    throw new AcclimateError('INPUT_INVALID', message, here());
  };
  parser.onopentag = ({ name }) => {
    if (path.push(name) > LIMITS.nesting) {
      const message = `XML may nest ${LIMITS.nesting} deep. Check that this is an Anafora file.`;
      throw new AcclimateError('LIMIT_EXCEEDED', message, here());
    }
    if (path[0] !== 'data') throw notAnafora();
    sawRoot = true;
    if (path.length === 2 && name === 'entity') throw notAnafora();
    if (path.length !== 3 || path[1] !== 'annotations') return;
    if (name === 'entity') entity = { fields: new Map(), place: here() };
    else if (name !== 'relation') throw notAnafora();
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
  if (!sawRoot) throw notAnafora();
  parser.close();
  return entities;
}

export function escapeXml(value: string): string {
  if (/(?![\t\n\r\x7F-\x9F])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/u.test(value)) {
    const message = 'A label or id holds a character that XML cannot store. Use --format jsonl.';
    throw new AcclimateError('OPTION_INVALID', message);
  }
  return value.replace(/[&<>\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** One document's XML, piece by piece. */
export function* formatEntities(documentName: string, entities: Entity[]): Generator<string> {
  yield '<?xml version="1.0" encoding="UTF-8"?>\n<data>\n\t<annotations>\n';
  for (const [index, { parts, label }] of entities.entries()) {
    yield (
      '\t\t<entity>\n' +
      `\t\t\t<id>${index + 1}@e@${escapeXml(documentName)}@system</id>\n` +
      `\t\t\t<span>${parts.map(({ start, end }) => `${start},${end}`).join(';')}</span>\n` +
      `\t\t\t<type>${escapeXml(label)}</type>\n` +
      '\t\t</entity>\n'
    );
  }
  yield '\t</annotations>\n</data>\n';
}
