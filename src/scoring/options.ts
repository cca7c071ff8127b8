import { z } from 'zod';

export interface ScoreOptions {
  /** Labels to leave out of the score. */
  ignore?: string[] | undefined;
  /** Renames gold labels to the model's. */
  labelMap?: Record<string, string> | undefined;
  /** The class whose precision, recall and F1 are a classifier's score. */
  positive?: string | undefined;
}

function isLabelMap(value: unknown): boolean {
  if (Object.prototype.toString.call(value) !== '[object Object]') return false;
  return Object.values(value as object).every((label) => typeof label === 'string' && label !== '');
}

export const scoreShape = {
  ignore: z.array(z.string()).optional(),
  // z.record would drop a label named __proto__.
  labelMap: z
    .custom<Record<string, string>>(isLabelMap, 'expected an object from gold labels to model labels')
    .optional(),
  positive: z.string().optional(),
};
