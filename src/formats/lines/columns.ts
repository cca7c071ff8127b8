/** Tabs divide a line that has any, so that a token may hold a space or be one. */
export function splitColumns(line: string): string[] {
  const trimmed = line.trimEnd();
  if (trimmed.includes('\t')) return trimmed.split('\t').map((cell) => cell.trim() || cell);
  const cells = trimmed.split(/ +/);
  if (cells[0] !== '') return cells;
  return cells.length > 2 ? cells.slice(1) : [' ', cells[1]];
}

/** The most common number of columns, and the greater where two tie. */
export function usualWidth(rows: string[][]): number {
  const counts = new Map<number, number>();
  for (const { length } of rows) counts.set(length, (counts.get(length) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]).at(0)?.[0] ?? 0;
}
