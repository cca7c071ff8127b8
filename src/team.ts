// The ranks of an MPI job all run the same code. Each does its share of the heavy work, and they then pool what
// they found, so that all of them take the same decisions.
import { AcclimateError } from './errors.js';

export interface Team {
  readonly rank: number;
  readonly size: number;
  /** Each rank's value, by rank. All must ask at the same point, and it fails if their topics differ. */
  gather<T>(topic: string, own: T): Promise<T[]>;
}

export const ALONE: Team = { rank: 0, size: 1, gather: (_, own) => Promise.resolve([own]) };

/** Rank 0 reports and writes. */
export const leads = ({ rank }: Team) => rank === 0;

/** Whether this rank was stopped only because another was. */
export const isEcho = (error: unknown) => error instanceof AcclimateError && error.code === 'RANK_FAILED';

/** Only rank 0 does the work. The others wait for it, and get its result. */
export async function lead<T>(team: Team, work: () => Promise<T>): Promise<T> {
  const [result] = await team.gather('what rank 0 did', leads(team) ? await work() : undefined);
  return result as T;
}

/** Each number, summed over the ranks. */
export async function totals<Numbers extends Record<string, number> | number[]>(
  team: Team,
  own: Numbers,
): Promise<Numbers> {
  const all = (await team.gather('totals', own)) as Record<string, number>[];
  return all.reduce((sums, more) => {
    for (const key of Object.keys(sums)) sums[key] += more[key];
    return sums;
  }) as Numbers;
}

/** Each round has an item for each rank, though the last may have fewer. */
export async function* inRounds<Item>(
  { size }: Team,
  items: AsyncIterable<Item> | Iterable<Item>,
): AsyncGenerator<Item[]> {
  let round: Item[] = [];
  for await (const item of items) {
    if (round.push(item) < size) continue;
    yield round;
    round = [];
  }
  if (round.length > 0) yield round;
}
