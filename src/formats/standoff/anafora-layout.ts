import { basename } from 'node:path';
import { AcclimateError } from '../../errors.js';

export const SYSTEM_SUFFIX = '.TimeNorm.system.completed.xml';

export const isXml = (name: string) => /\.xml$/i.test(name);

/** The document that an XML file annotates. `names` are the files beside it, which may lack that text. */
export function documentOf(xml: string, folderName: string, names: Pick<Set<string>, 'has'>): string {
  const parts = xml.split('.');
  for (let count = parts.length - 1; count > 0; count--) {
    const name = parts.slice(0, count).join('.');
    if (names.has(name) && !isXml(name)) return name;
  }
  // The full pattern is <document>.<schema>.<annotator>.<status>.xml.
  const stem = parts.slice(0, parts.length > 4 ? -4 : -1).join('.');
  if (parts.length > 4 && names.has(`${stem}.txt`)) return `${stem}.txt`;
  return xml.startsWith(`${folderName}.`) ? folderName : stem;
}

/** Of a document's XML files, the one by `annotator`, and then the completed one. */
export function chooseAnnotations(files: readonly string[], annotator: 'gold' | 'system'): string {
  let chosen = files;
  for (const word of [annotator, 'completed']) {
    const matching = chosen.filter((file) => basename(file).toLowerCase().includes(`.${word}.`));
    if (matching.length > 0) chosen = matching;
  }
  if (chosen.length === 1) return chosen[0];
  const message =
    `This document has ${files.length} XML files, and no one of them stands out as "${annotator}" and "completed". ` +
    'Keep one beside the text, or give that file itself as the input.';
  throw new AcclimateError('INPUT_INVALID', message, { file: chosen[0] });
}

// A leading dot would leave the folder or hide it; the others cannot be in a file name or in XML.
const UNSAFE = process.platform === 'win32' ? /^\.|[. ]$|[\\<>:"|?*\p{Cc}]/gu : /^\.|[\\\p{Cc}]/gu;

/** An id as the parts of a path that stays inside its folder. */
export function safeNames(id: string | number): string[] {
  const escape = (character: string) => `%${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return String(id)
    .split('/')
    .map((name) => name.replace(UNSAFE, escape) || '%');
}

/** The folders that lead to a document's XML. The last has the document's name. */
export function foldersOf(id: string | number): string[] {
  const folders = safeNames(id);
  return folders.length > 1 && folders.at(-1) === folders.at(-2) ? folders.slice(0, -1) : folders;
}
