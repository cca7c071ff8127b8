import { z } from 'zod';
import { TASK_NAMES } from '../text/document.js';
import { unsupported } from './faults.js';
import { checked, readJson } from './json.js';

export const MANIFEST_FILE = 'acclimate.json';
export const CRF_FILE = 'crf.safetensors';
export const RULES_FILE = 'rules.csv';
export const FORMAT_VERSION = 1;

export const MOST_MEMBERS = 64;

export const manifestSchema = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  task: z.enum(TASK_NAMES),
  units: z.enum(['pieces', 'words']).optional(),
  scheme: z.enum(['bio', 'iob1', 'bioes', 'plain']).optional(),
  /** A tagger's label for what is in no entity, unless that is `O`; null if it has none. */
  outside: z.string().nullish(),
  temperature: z.number().positive(),
  /** Present if the model must be given a target. */
  markers: z.tuple([z.string(), z.string()]).optional(),
  /** From what probability each of several labels holds. */
  thresholds: z.record(z.string(), z.number()).optional(),
  /** What makes probabilities of the scores. The thresholds are for the scores before it. */
  calibration: z.object({ slope: z.number().positive(), bias: z.number() }).optional(),
  /** A classifier reads only the target's sentence. */
  targetSentence: z.boolean().optional(),
  /** It reads Chinese, Japanese and Thai in one spacing. */
  respaced: z.boolean().optional(),
  /** The types of entity that go on over line ends. */
  runOn: z.array(z.string()).optional(),
  /** Where the model reads shorter sequences than it could. */
  maxTokens: z.int().min(3).optional(),
  rules: z.literal(RULES_FILE).optional(),
  /** Present in an export: the precision of its graph. */
  onnx: z.enum(['fp32', 'int8']).optional(),
  /** What the model found on the text that it was made for, which `serve` compares with. */
  profile: z
    .object({
      /** A tagger's characters, or else inputs. */
      amount: z.number().positive(),
      counts: z.record(z.string(), z.number().min(0)),
      meanScore: z.number().min(0).max(1),
    })
    .optional(),
  method: z.string().optional(),
  settings: z.record(z.string(), z.json()).optional(),
  seed: z.number().optional(),
  source: z.object({ name: z.string(), revision: z.string().optional() }),
  /** Empty unless the model is an ensemble. */
  members: z
    .array(z.object({ folder: z.string().regex(/^members\/\w+$/), group: z.int() }))
    .max(MOST_MEMBERS),
});

/** What transformers has no place for. */
export type Manifest = z.output<typeof manifestSchema>;

export async function readManifest(file: string): Promise<Manifest> {
  const raw = await readJson(file, z.looseObject({ formatVersion: z.int() }));
  if (raw.formatVersion > FORMAT_VERSION) {
    const versions = `format version ${raw.formatVersion}, and this release reads up to ${FORMAT_VERSION}`;
    throw unsupported(file, `The model has ${versions}. Upgrade acclimate.`);
  }
  return checked(file, manifestSchema, raw);
}
