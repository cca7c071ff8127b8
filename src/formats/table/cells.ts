// An apostrophe keeps a spreadsheet from taking a cell for a formula. A cell that has one gets another.
const FORMULA = /^['\s]*[=+\-@＝＋－＠]/;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?$/;

export const guardCell = (cell: string) =>
  FORMULA.test(cell) && !NEGATIVE_NUMBER.test(cell) ? `'${cell}` : cell;

export const unguardCell = (cell: string) =>
  cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;
