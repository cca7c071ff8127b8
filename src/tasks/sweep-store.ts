// A sweep's folder: sweep.json says what it is a sweep of, and runs/ has the report of each finished run.
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Session } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { hashOf, hashPhrases } from '../training/hash.js';
import { checkModelOutput } from '../model/save.js';
import type { ModelState } from '../model/state.js';
import { writeWhole } from '../output.js';
import type { Report } from '../training/report.js';
import { hashSource } from '../training/resume/identity.js';

const FORMAT_VERSION = 1;
const INDEX = 'sweep.json';
const RUNS = 'runs';
export const BEST = 'best';

/** Hashes of all that a run's result depends on, besides its settings and seed. */
export type Fingerprint = Record<string, string>;

/** By what it holds, and by how it reads. */
export async function hashModel(state: ModelState): Promise<string> {
  const { network, reader, scheme, rules, threads } = state;
  const contents = await Session.run({ threads }, (session) => hashSource(session, state));
  const { tokenizer, ...reading } = reader;
  const listed = hashPhrases(rules?.list);
  return hashOf([contents, reading, scheme.name, network.temperature, network.precision, listed]);
}

function store(file: string, value: unknown): Promise<void> {
  return writeWhole(file, { kind: 'file', overwrite: true }, (temporary) =>
    writeFile(temporary, JSON.stringify(value, null, 2), { flush: true }),
  );
}

/** Undefined for a file that is missing or damaged, whose run is then done again. */
function stored<T>(file: string): Promise<T | undefined> {
  return readFile(file, 'utf8')
    .then((text) => JSON.parse(text) as T)
    .catch(() => undefined);
}

export class SweepStore {
  private constructor(
    private readonly folder: string,
    private readonly fingerprint: Fingerprint,
  ) {}

  static async open(
    folder: string,
    fingerprint: Fingerprint,
    overwrite: boolean | undefined,
  ): Promise<SweepStore> {
    const refuse = (message: string) => new AcclimateError('OUTPUT_EXISTS', message, { file: folder });
    const index = await stored<{ formatVersion?: number; fingerprint?: Fingerprint }>(join(folder, INDEX));
    const entries = await readdir(folder).catch(() => []);
    if (!index?.fingerprint && entries.some((name) => !name.startsWith('.'))) {
      throw refuse('This folder holds files and is not a sweep. Choose another output.');
    }
    if ((index?.formatVersion ?? 0) > FORMAT_VERSION)
      throw refuse('A later release wrote this sweep. Upgrade acclimate.');
    const changed = Object.keys(fingerprint).filter(
      (key) => index && index.fingerprint?.[key] !== fingerprint[key],
    );
    if (changed.length > 0 && !overwrite) {
      throw refuse(
        `This sweep was run with another ${changed.join(' and ')}. Choose another output, or start again with --overwrite (overwrite: true).`,
      );
    }
    if (changed.length > 0) {
      // The earlier winner would otherwise pass for this sweep's.
      await checkModelOutput(join(folder, BEST), true);
      for (const name of [BEST, RUNS]) await rm(join(folder, name), { recursive: true, force: true });
    }
    await store(join(folder, INDEX), { formatVersion: FORMAT_VERSION, fingerprint });
    return new SweepStore(folder, fingerprint);
  }

  /** `run` is what tells one run from another. */
  async find(run: unknown): Promise<Report | undefined> {
    const report = await stored<Partial<Report> | null>(this.#fileOf(run));
    return report?.epochs ? (report as Report) : undefined;
  }

  add(run: unknown, report: Report): Promise<void> {
    return store(this.#fileOf(run), report);
  }

  #fileOf(run: unknown): string {
    return join(this.folder, RUNS, `${hashOf([this.fingerprint, run])}.json`);
  }
}
