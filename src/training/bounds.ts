/** PTST's healthy runs keep about 0.93 of the source's entities, and its collapsed one 0.16. */
export const RATIO = { collapsed: 0.5, drifted: 0.75 };

/** How far a student may stray: its count over the source's, and the share of the surer predictions that it keeps. */
export interface Bounds {
  ratio: [least: number, most: number];
  retained: number;
}

export const BOUNDS = {
  collapse: { ratio: [RATIO.drifted, Infinity], retained: 0 },
  loose: { ratio: [RATIO.drifted, 1 / RATIO.drifted], retained: 0 },
  strict: { ratio: [0.9, 1 / 0.9], retained: 0.97 },
} satisfies Record<string, Bounds>;
