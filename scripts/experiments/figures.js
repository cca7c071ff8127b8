// Results as Markdown tables.

/** @type {(values: number[]) => number} */
export const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;

/** @type {(rate: number) => string} */
export const points = (rate) => (100 * rate).toFixed(1);

/** @type {(rate: number) => string} */
export const signed = (rate) => (rate < -0.0005 ? '−' : '+') + points(Math.abs(rate));

/** The mean of some rates, with their standard deviation if there are several. @param {number[]} rates */
export function spread(rates) {
  const centre = mean(rates);
  if (rates.length === 1) return points(centre);
  const variance = (mean(rates.map((rate) => (rate - centre) ** 2)) * rates.length) / (rates.length - 1);
  return `${points(centre)} ± ${points(Math.sqrt(variance))}`;
}

/** @param {string} title @param {string[]} header @param {(string | number)[][]} rows */
export function printTable(title, header, rows) {
  const lines = [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  console.log([`### ${title}`, '', ...lines, ''].join('\n'));
}
