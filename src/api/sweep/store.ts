// A sweep's folder: sweep.json says what it is a sweep of, and runs/ has the report of each finished run.
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withClaim } from '../../claim.js';
import { EngineScope } from '../../engine/index.js';
import { AcclimateError } from '../../errors.js';
import { checkModelOutput } from '../../model/save.js';
import type { ModelState } from '../../model/state.js';
import { writeWhole } from '../../output.js';
import { hashOf, hashPhrases } from '../../training/hash.js';
import type { Report } from '../../training/report.js';
import { hashSource } from '../../training/resume/identity.js';
import {
  BEFORE_THEY_CAME,
  inheritedFrom,
  type Settings,
  type StoredSettings,
} from '../../training/resume/inherit.js';

const FORMAT_VERSION = 1;
const INDEX = 'sweep.json';
const RUNS = 'runs';
export const BEST = 'best';

/** Hashes of all that a run's result depends on, besides its settings and seed. */
export type Fingerprint = Record<string, string>;

/** By what it holds, and by how it reads. */
export async function hashModel(state: ModelState): Promise<string> {
  const { network, reader, scheme, rules, threads } = state;
  const contents = await EngineScope.run({ threads }, (scope) => hashSource(scope, state));
  const { tokenizer, cuts, ...reading } = reader;
  const listed = hashPhrases(rules?.list);
  return hashOf([
    contents,
    { task: state.task.name, ...reading, thresholds: state.thresholds },
    scheme.name,
    network.temperature,
    network.precision,
    listed,
  ]);
}

function store(file: string, value: unknown, staging: string): Promise<void> {
  return writeWhole(file, { kind: 'file', overwrite: true, staging }, (temporary) =>
    writeFile(temporary, JSON.stringify(value, null, 2), { flush: true }),
  );
}

/** Undefined for a file that is missing or damaged, whose run is then done again. */
function stored<T>(file: string): Promise<T | undefined> {
  return readFile(file, 'utf8')
    .then((text) => JSON.parse(text) as T)
    .catch(() => undefined);
}

interface Index {
  formatVersion?: number;
  fingerprint?: Fingerprint;
  /** Of the latest call, without those that it varied. */
  base?: StoredSettings;
}

/** What the sweep in this folder has in place of the defaults. */
async function sweptWith(folder: string, index: Index, overwrite: boolean): Promise<Settings> {
  if (index.base) return inheritedFrom(index.base, overwrite);
  // The first release stored only each run's settings, and none of the defaults that it had has changed.
  const [first = ''] = await readdir(join(folder, RUNS)).catch(() => []);
  const report = await stored<Partial<Report> | null>(join(folder, RUNS, first));
  return report ? { ...BEFORE_THEY_CAME, method: report.method, using: report.settings?.using } : {};
}

export class SweepStore {
  private constructor(
    private readonly folder: string,
    private readonly staging: string,
    private readonly fingerprint: Fingerprint,
    readonly inherited: Settings,
    /** Of those, the ones that the user chose. */
    readonly given: string[] = [],
  ) {}

  /** Lends `work` the folder, which one sweep has at a time. */
  static hold<T>(
    folder: string,
    fingerprint: Fingerprint,
    overwrite: boolean,
    work: (store: SweepStore) => Promise<T>,
  ) {
    return withClaim(join(folder, INDEX), async (staging) =>
      work(await SweepStore.#open(folder, staging, fingerprint, overwrite)),
    );
  }

  static async #open(
    folder: string,
    staging: string,
    fingerprint: Fingerprint,
    overwrite: boolean,
  ): Promise<SweepStore> {
    const refuse = (message: string) => new AcclimateError('OUTPUT_EXISTS', message, { file: folder });
    const index = await stored<Index | null>(join(folder, INDEX));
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
    const inherited = index && changed.length === 0 ? await sweptWith(folder, index, overwrite) : {};
    return new SweepStore(folder, staging, fingerprint, inherited, index?.base?.given);
  }

  /** Records what a later call is to take for the defaults. */
  describe(base: StoredSettings): Promise<void> {
    const index = { formatVersion: FORMAT_VERSION, fingerprint: this.fingerprint, base };
    return store(join(this.folder, INDEX), index, this.staging);
  }

  /** `run` is what tells one run from another. */
  async find(run: unknown): Promise<Report | undefined> {
    const report = await stored<Partial<Report> | null>(this.#fileOf(run));
    return report?.epochs ? (report as Report) : undefined;
  }

  add(run: unknown, report: Report): Promise<void> {
    return store(this.#fileOf(run), report, this.staging);
  }

  #fileOf(run: unknown): string {
    return join(this.folder, RUNS, `${hashOf([this.fingerprint, run])}.json`);
  }
}
