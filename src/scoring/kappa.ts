import { sum } from '../numbers.js';

/** κ = (observed − chance) / (1 − chance), with Cohen's approximate standard error. */
export function cohensKappa(one: string[], other: string[]) {
  const shareOf = (labels: string[], label: string) =>
    labels.filter((own) => own === label).length / labels.length;
  const observed = one.filter((label, index) => label === other[index]).length / one.length;
  const chance = sum([...new Set(one)].map((label) => shareOf(one, label) * shareOf(other, label)));
  if (chance === 1) return { kappa: 1, standardError: 0 };
  return {
    kappa: (observed - chance) / (1 - chance),
    standardError: Math.sqrt((observed * (1 - observed)) / one.length) / (1 - chance),
  };
}
