import { z } from 'zod';
import { unsupported } from './faults.js';
import { checked, readJson } from './json.js';

export const MANIFEST_FILE = 'acclimate.json';
export const CRF_FILE = 'crf.safetensors';
export const FORMAT_VERSION = 1;

export const manifestSchema = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  task: z.enum(['tagging', 'classification']),
  units: z.enum(['pieces', 'words']).optional(),
  scheme: z.enum(['bio', 'iob1', 'bioes', 'plain']).optional(),
  temperature: z.number().positive(),
  markers: z.tuple([z.string(), z.string()]).optional(),
  method: z.string().optional(),
  settings: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()])).optional(),
  seed: z.number().optional(),
  source: z.object({ name: z.string(), revision: z.string().optional() }),
  members: z.tuple([]),
});

/** What transformers has no place for. */
export type Manifest = z.output<typeof manifestSchema>;

export async function readManifest(file: string): Promise<Manifest> {
  const raw = await readJson(file, z.looseObject({ formatVersion: z.int() }));
  if (raw.formatVersion > FORMAT_VERSION) {
    const versions = `format version ${raw.formatVersion}, and this release reads up to ${FORMAT_VERSION}`;
    throw unsupported(file, `The model has ${versions}. Upgrade acclimate.`);
  }
  if (Array.isArray(raw.members) && raw.members.length > 0) {
    throw unsupported(file, 'The model is an ensemble, which this release cannot load. Upgrade acclimate.');
  }
  return checked(file, manifestSchema, raw);
}
