export const isDocumentStart = (line: string) => /^\s*-DOCSTART-(\s|$)/i.test(line);

/** Only the usual metadata lines, since `#` is also a token. */
export const isComment = (line: string) =>
  /^# ?[\w.-]+( \w+)? = |^# (newdoc|newpar)\b|^# id [\w-]*\d|^#(begin|end) document/.test(line);

/** Tabs divide a line that has any, so that a token may hold a space or be one. */
export function splitColumns(line: string): string[] {
  const trimmed = line.trimEnd();
  if (trimmed.includes('\t')) return trimmed.split('\t').map((cell) => cell.trim() || cell);
  const cells = trimmed.split(/ +/);
  if (cells[0] !== '') return cells;
  return cells.length > 2 ? cells.slice(1) : [' ', cells[1]];
}

export function isHeader(cells: string[]): boolean {
  return (
    cells.slice(0, 2).some((cell) => /^(tokens?|words?|form|text)$/i.test(cell)) &&
    /^((ner?|bio|iob|pos|gold)[_ -]?)?(tags?|labels?)$|^(ner|entity)$/i.test(cells.at(-1) ?? '')
  );
}

/** The columns of the lines that hold tokens. */
export function tokenRows(head: string[]): string[][] {
  const rows = head.filter((line) => !isDocumentStart(line) && !isComment(line)).map(splitColumns);
  return rows.length > 0 && isHeader(rows[0]) ? rows.slice(1) : rows;
}

/** The most common number of columns, and the greater where two tie. */
export function usualWidth(rows: string[][]): number {
  const counts = new Map<number, number>();
  for (const { length } of rows) counts.set(length, (counts.get(length) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]).at(0)?.[0] ?? 0;
}
