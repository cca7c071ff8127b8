import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

const FENCED = /^```(\w*) ?(\S*)\n([^]*?)^```$/gm;

export const read = (path) => readFileSync(join(ROOT, path), 'utf8');

/** A block may have a file's name after its language. */
export const blocksOf = (page) =>
  Array.from(read(page).matchAll(FENCED), ([, language, file, code]) => ({ language, file, code }));

const proseOf = (page) => read(page).replace(FENCED, '');

/** Where the links and images of a page point. */
export const linksOf = (page) =>
  Array.from(
    proseOf(page)
      .replace(/`[^`\n]*`/g, '')
      .matchAll(/\]\(([^)\s]+)\)/g),
    ([, target]) => target,
  );

/** As GitHub makes them from the headings. */
export const anchorsOf = (page) =>
  Array.from(proseOf(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );

/** The rows of the tables under a heading, each as an object with its table's header for keys. */
export function rowsUnder(page, heading) {
  const section = proseOf(page)
    .split(/^#+ /m)
    .find((text) => text.startsWith(`${heading}\n`));
  return (section.match(/(^\|.*\n)+/gm) ?? []).flatMap((table) => {
    const [header, , ...rows] = table
      .trim()
      .split('\n')
      .map((line) =>
        line
          .split('|')
          .slice(1, -1)
          .map((cell) => cell.trim().replaceAll('`', '')),
      );
    return rows.map((cells) => Object.fromEntries(header.map((name, index) => [name, cells[index]])));
  });
}
