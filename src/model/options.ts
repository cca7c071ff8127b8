import { z } from 'zod';
import { type Device, type Precision, PRECISIONS } from '../engine/index.js';
import { controlShape } from '../options.js';
import { SCHEME_NAMES, type SchemeName } from '../pipeline/scheme.js';
import { UNIT_KINDS, type UnitKind } from '../pipeline/sequences.js';
import type { Control } from '../progress.js';

/** A file, or its rows. */
export type WordList = string | readonly { phrase: string; label: string }[];

export interface LoadOptions extends Control {
  /** A branch, tag or commit on the hub. */
  revision?: string | undefined;
  device?: Device | undefined;
  /** By default, one for each core. */
  threads?: number | undefined;
  /** Of the matrix products, when predicting. */
  precision?: Precision | undefined;
  /** What a tagger labels. By default it is told from the model's answers. */
  units?: UnitKind | undefined;
  scheme?: SchemeName | undefined;
  /** What a classifier's target is wrapped in. */
  markers?: readonly [open: string, close: string] | undefined;
  /** Applied after a tagger. They replace any that were saved with it, and `false` turns those off. */
  rules?: WordList | false | undefined;
}

const MOST_THREADS = 1024;
const word = z.string().trim().min(1);

export const wordListSchema = z.union([z.string().min(1), z.array(z.object({ phrase: word, label: word }))], {
  error: 'expected a file, or an array of { phrase, label }',
});

export const minScoreSchema = z.number().min(0).max(1).optional();

export const engineShape = {
  device: z
    .custom<Device>(
      (value) => typeof value === 'string' && /^(auto|cpu|cuda(:\d{1,3})?)$/.test(value),
      'expected auto, cpu, cuda or cuda:N',
    )
    .optional(),
  threads: z.int().min(1).max(MOST_THREADS).optional(),
};

export const loadShape = {
  revision: z.string().min(1).optional(),
  ...engineShape,
  precision: z.enum(PRECISIONS).optional(),
  units: z.enum(UNIT_KINDS).optional(),
  scheme: z.enum(SCHEME_NAMES).optional(),
  markers: z.tuple([word, word]).optional(),
  rules: z
    .union([z.literal(false), wordListSchema], {
      error: 'expected a file, an array of { phrase, label }, or false',
    })
    .optional(),
  ...controlShape,
};
