// A sweep's runs: each setting with each seed. In a team, each rank does one run of a round, alone.
import { AcclimateError, type ErrorCode } from '../../errors.js';
import { freeState, type ModelState } from '../../model/state.js';
import { sum } from '../../numbers.js';
import { inRounds, lead, type Team } from '../../team.js';
import type { MethodConfig } from '../../training/method-config.js';
import type { Report } from '../../training/report.js';
import { BEFORE_THEY_CAME } from '../../training/resume/inherit.js';
import type { Outcome } from '../../training/run-method.js';
import type { Point } from './search-space.js';
import type { SweepStore } from './store.js';

export interface Trial {
  /** Those that the sweep varies. */
  settings: Point;
  /** For each seed. */
  reports: Report[];
  /** Means over the seeds. */
  devF1?: number;
  testF1?: number;
}

interface Fault {
  code: ErrorCode;
  message: string;
}

interface Entry {
  point: Point;
  config: MethodConfig;
  /** By seed. */
  reports: (Report | undefined)[];
  trial?: Trial;
  fault?: Fault;
  /** The first seed's model, on the rank that trained it, while it may still be the best. */
  state?: ModelState | undefined;
}

/** A search tries extremes. One that fails must not end it, since going on would only meet it again. */
const FAULTS_OF_A_SETTING: ErrorCode[] = ['NOT_FINITE', 'NOTHING_TO_LEARN'];

function trialOf(settings: Point, reports: Report[]): Trial {
  const mean = (name: string, f1Of: (report: Report) => number | undefined) => {
    const f1s = reports.map(f1Of);
    return f1s.includes(undefined) ? {} : { [name]: sum(f1s as number[]) / f1s.length };
  };
  return {
    settings,
    reports,
    ...mean('devF1', ({ dev }) => dev?.f1),
    ...mean('testF1', ({ test }) => test?.adapted.f1),
  };
}

/** What tells one stored run from another. It is part of the sweep's format, so later settings count only if they act. */
function keyOf({ shown, method, settings, members, cuts }: MethodConfig, seed: number) {
  const acting = (own: object) =>
    Object.fromEntries(Object.entries(own).filter(([key, value]) => BEFORE_THEY_CAME[key] !== value));
  const listed = members.map((member) => ({ ...member, settings: acting(member.settings) }));
  const wrapper = shown.settings === settings ? undefined : shown.name;
  return [wrapper, method.name, acting({ ...settings, cuts }), listed, seed];
}

export class Trials {
  /** How many runs were found in the store. */
  reused = 0;
  readonly entries: Entry[];

  /** Only rank 0 has the `store`. */
  constructor(
    plans: Pick<Entry, 'point' | 'config'>[],
    private readonly seeds: number[],
    private readonly team: Team,
    private readonly store: SweepStore | undefined,
  ) {
    this.entries = plans.map((plan) => ({ ...plan, reports: seeds.map(() => undefined) }));
  }

  /** The first of those with the highest `devF1`. */
  get best(): Entry | undefined {
    const merit = (entry: Entry | undefined) => entry?.trial?.devF1 ?? -1;
    return this.entries.reduce<Entry | undefined>(
      (best, entry) => (merit(entry) > merit(best) ? entry : best),
      undefined,
    );
  }

  async runAll(run: (config: MethodConfig, seed: number) => Promise<Outcome>): Promise<void> {
    const { team, seeds, store } = this;
    for await (const round of inRounds(team, this.#unfinished())) {
      const own = round.at(team.rank);
      const ends = await team.gather('runs', own && (await this.#attempt(own.entry, own.index, run)));
      for (const [rank, { entry, index }] of round.entries()) {
        const { report, fault } = ends[rank] ?? {};
        if (report) await store?.add(keyOf(entry.config, seeds[index]), report);
        if (report) this.#note(entry, index, report);
        entry.fault ??= fault;
      }
      const { best } = this;
      await this.free((entry) => entry !== best && (entry.trial ?? entry.fault) !== undefined);
    }
  }

  async free(isDone: (entry: Entry) => boolean): Promise<void> {
    for (const entry of this.entries.filter(isDone)) {
      const { state } = entry;
      entry.state = undefined;
      if (state) await freeState(state);
    }
  }

  async *#unfinished() {
    for (const entry of this.entries) {
      for (const [index, seed] of this.seeds.entries()) {
        if (entry.fault) break;
        const found = await lead(this.team, async () => this.store?.find(keyOf(entry.config, seed)));
        if (found) this.#note(entry, index, found);
        if (found) this.reused++;
        else yield { entry, index };
      }
    }
  }

  #note(entry: Entry, index: number, report: Report): void {
    entry.reports[index] = report;
    if (!entry.reports.includes(undefined)) entry.trial = trialOf(entry.point, entry.reports as Report[]);
  }

  async #attempt(
    entry: Entry,
    index: number,
    run: (config: MethodConfig, seed: number) => Promise<Outcome>,
  ): Promise<{ report?: Report; fault?: Fault }> {
    try {
      const { state, report } = await run(entry.config, this.seeds[index]);
      if (index === 0) entry.state = state;
      else await freeState(state);
      return { report };
    } catch (error) {
      if (!(error instanceof AcclimateError) || !FAULTS_OF_A_SETTING.includes(error.code)) throw error;
      return { fault: { code: error.code, message: error.message } };
    }
  }
}
