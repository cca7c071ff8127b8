import { z } from 'zod';
import { AcclimateError } from '../../errors.js';
import { Random } from '../../random.js';
import { count, seedSchema } from '../../training/settings.js';

/** Each setting's values. Every combination is run. */
export type Grid = Record<string, readonly unknown[]>;

export interface RandomSearch {
  trials: number;
  /** For each setting, values to pick from or a range. `log` draws evenly in the logarithm. */
  space: Record<string, readonly unknown[] | { min: number; max: number; log?: boolean; integer?: boolean }>;
  /** Of the draws. */
  seed?: number | undefined;
}

export type Point = Record<string, unknown>;

const MOST_POINTS = 10_000;

const values = z.array(z.json()).min(1);
const range = z
  .strictObject({
    min: z.number(),
    max: z.number(),
    log: z.boolean().optional(),
    integer: z.boolean().optional(),
  })
  .refine(({ min, max, log }) => min <= max && (!log || min > 0));

export const spaceShape = {
  grid: z.record(z.string(), values).optional(),
  random: z
    .strictObject({
      trials: count.max(MOST_POINTS),
      space: z.record(
        z.string(),
        z.union([values, range], { error: 'expected values, or { min, max } in order, and above 0 for log' }),
      ),
      seed: seedSchema.optional(),
    })
    .optional(),
};

function draw(from: RandomSearch['space'][string], random: Random): unknown {
  if (!('min' in from)) return from[random.below(from.length)];
  const { min, max, log, integer } = from;
  const at = random.fraction();
  const value = log ? min * (max / min) ** at : min + (max - min) * at;
  // Three digits are plenty, and can be typed again.
  return integer ? Math.round(value) : Math.min(max, Math.max(min, Number(value.toPrecision(3))));
}

/** Each random trial, at every point of the grid. More trials leave the earlier ones as they were. */
export function pointsOf(grid: Grid = {}, search?: RandomSearch): Point[] {
  const random = new Random(search?.seed ?? 0);
  const space = Object.entries(search?.space ?? {});
  let points = Array.from({ length: search?.trials ?? 1 }, (): Point =>
    Object.fromEntries(space.map(([key, from]) => [key, draw(from, random)])),
  );
  for (const [key, choices] of Object.entries(grid)) {
    if (points.length * choices.length > MOST_POINTS) {
      throw new AcclimateError(
        'LIMIT_EXCEEDED',
        `The sweep has more than ${MOST_POINTS} settings. Use a random search.`,
      );
    }
    points = points.flatMap((point) => choices.map((choice) => ({ ...point, [key]: choice })));
  }
  return [...new Map(points.map((point) => [JSON.stringify(point), point])).values()];
}
