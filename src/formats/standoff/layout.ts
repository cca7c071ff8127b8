// Where Anafora and brat keep a document's files.
import type { InputFormat } from '../../text/document.js';

type Names = Pick<Set<string>, 'has'>;

export const isStandoff = ({ format }: { format?: InputFormat }) => format === 'anafora' || format === 'brat';
export const isXml = (name: string) => /\.xml$/i.test(name);

/** The document that an XML file annotates. `names` are the files beside it, which may lack that text. */
export function documentOf(xml: string, folderName: string, names: Names): string {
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

/** The other file of brat's pair, if it is there. */
export function partnerOf(name: string, ending: 'txt' | 'ann', names: Names): string | undefined {
  if (!(ending === 'txt' ? /\.(ann|ANN)$/ : /\.(txt|TXT)$/).test(name)) return undefined;
  return [ending, ending.toUpperCase()].map((end) => name.slice(0, -3) + end).find((own) => names.has(own));
}

// A leading dot would leave the folder or hide it; the others cannot be in a file name or in XML.
const UNSAFE = process.platform === 'win32' ? /^\.|[. ]$|[\\<>:"|?*\p{Cc}]/gu : /^\.|[\\\p{Cc}]/gu;

/** An id as the parts of a path that stays inside its folder. */
function safeNames(id: string): string[] {
  const escape = (character: string) => `%${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return id.split('/').map((name) => name.replace(UNSAFE, escape) || '%');
}

/** The path of a document's two files in brat, without their extension. */
export const bratPathOf = (id: string | number) => safeNames(String(id).replace(/\.txt$/i, '')).join('/');

/** The folders that lead to a document's XML. The last has the document's name. */
export function foldersOf(id: string | number): string[] {
  const folders = safeNames(String(id));
  return folders.length > 1 && folders.at(-1) === folders.at(-2) ? folders.slice(0, -1) : folders;
}
