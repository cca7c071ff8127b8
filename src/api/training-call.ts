// What adapt, train and sweep have in common: their options, their gold, and their end.
import { z } from 'zod';
import { placeOn, withTeam } from '../engine/index.js';
import { mpiShape, type TeamOptions } from '../engine/mpi.js';
import { type BudgetOptions, budgetShape } from '../engine/store.js';
import { pathsOf } from '../formats/data.js';
import {
  type Data,
  dataSchema,
  type InputOptions,
  inputShape,
  type ListedPhrase,
  readAll,
  type ReadOptions,
  readOptionsOf,
} from '../formats/index.js';
import { modelSchema, taskSchema } from '../model/lend.js';
import { type Model, type ModelFor, modelOf } from '../model/model.js';
import { type LoadOptions, loadShape } from '../model/options.js';
import { saveModel } from '../model/save.js';
import { freeState, type ModelState } from '../model/state.js';
import type { Placing } from '../output.js';
import type { Invocation } from '../report/commands.js';
import { checkReport, writeReport } from '../report/file.js';
import { type ScoreOptions, scoreShape } from '../scoring/index.js';
import { lead, leads, type Team } from '../team.js';
import type { Document, TaskName } from '../text/document.js';
import type { Report } from '../training/report.js';
import type { ResumeOptions } from '../training/resume/format.js';
import type { Outcome } from '../training/run-method.js';

export interface CommonOptions<Kind extends TaskName | undefined>
  extends LoadOptions, ScoreOptions, InputOptions, BudgetOptions {
  /** A hub name, a folder, or a loaded model, which is left unchanged. */
  model: string | Model;
  /** Checks the model's kind, and narrows the result's type. */
  task?: Kind;
  /** Gold that chooses checkpoints and settings. */
  dev?: Data | undefined;
  /** Gold that is only scored. */
  test?: Data | undefined;
  /** A folder, which appears whole or not at all. */
  output?: string | undefined;
  overwrite?: boolean | undefined;
  /** Under mpirun or srun, shares the work among the ranks, each of which must make the same call. */
  mpi?: boolean | undefined;
}

export interface ReportOptions {
  /** An HTML file. Unlike the result's `report`, it quotes the text. */
  report?: string | undefined;
}

export const reportShape = { report: z.string().min(1).optional() };

export interface Result<Kind extends TaskName | undefined = undefined> {
  model: ModelFor<Kind>;
  report: Report;
}

export const commonShape = {
  model: modelSchema,
  task: taskSchema,
  dev: dataSchema.optional(),
  test: dataSchema.optional(),
  ...inputShape,
  output: z.string().min(1).optional(),
  overwrite: z.boolean().optional(),
  ...scoreShape,
  ...loadShape,
  ...budgetShape,
  ...mpiShape,
};

type Options = Omit<CommonOptions<TaskName | undefined>, 'mpi'> & ReportOptions & ResumeOptions & TeamOptions;

/** One call's clock, warnings, team and way of reading. */
export class TrainingCall {
  readonly #started = performance.now();
  readonly warnings: string[] = [];
  readonly warn = (message: string) => void this.warnings.push(message);
  readonly reading: ReadOptions;
  /** Of the source. A call's own rules come later: they may name an added label, and are no part of the baseline. */
  readonly loading: Options;
  #page: { file: string; call: Invocation } | undefined;

  private constructor(
    readonly options: Options,
    readonly team: Team,
  ) {
    this.reading = { ...readOptionsOf(options), onWarning: this.warn };
    this.loading = { ...options, rules: options.rules === false ? false : undefined };
  }

  static run<T>(options: Options, work: (call: TrainingCall) => Promise<T>): Promise<T> {
    return withTeam(options, async (team) => {
      const placed = typeof options.model === 'string' && (await placeOn(team, options));
      return work(new TrainingCall({ ...options, ...placed }, team));
    });
  }

  /** Before any work. The page shows `call` as the command that repeats the run. */
  async planReport(call: Invocation): Promise<void> {
    const { report: file } = this.options;
    if (file === undefined) return;
    await lead(this.team, () => checkReport(file, call));
    if (leads(this.team)) this.#page = { file, call };
  }

  /** `inputFormat` was meant for the data alone if it has no gold, or if the gold is what `suggest` writes. */
  readLabelled(gold: Data): Promise<Document[]> {
    const { format } = this.reading;
    const isOwn =
      format === 'text' ||
      format === 'lines' ||
      pathsOf(gold)?.every((path) => /\.(jsonl?|csv)$/i.test(path));
    return readAll(gold, { ...this.reading, format: isOwn ? undefined : format });
  }

  /** Before the model loads, so that a fault in the gold costs no work. */
  async readGold(): Promise<Record<'dev' | 'test', Document[] | undefined>> {
    const { dev, test } = this.options;
    return {
      dev: dev === undefined ? undefined : await this.readLabelled(dev),
      test: test === undefined ? undefined : await this.readLabelled(test),
    };
  }

  /** It frees the state if it fails. */
  async save(state: ModelState, placing?: Placing): Promise<void> {
    const { output, overwrite, signal } = this.options;
    try {
      if (output !== undefined)
        await lead(this.team, () => saveModel(state, output, { overwrite, signal }, placing));
    } catch (error) {
      await freeState(state);
      throw error;
    }
  }

  /** With the call's own warnings, and its whole time. */
  completed<Own extends { warnings: string[]; seconds: { total: number } }>(report: Own): Own {
    const seconds = { ...report.seconds, total: (performance.now() - this.#started) / 1000 };
    return { ...report, warnings: [...new Set([...this.warnings, ...report.warnings])], seconds };
  }

  async finish<Kind extends TaskName | undefined>(
    { state, report, predictions, slips = [] }: Outcome,
    hints: ListedPhrase[] = [],
    placing?: Placing,
  ): Promise<Result<Kind>> {
    await this.save(state, placing);
    const finished = this.completed(report);
    if (this.#page) {
      const { file, call } = this.#page;
      finished.warnings.push(
        ...(await writeReport(file, {
          report: finished,
          call,
          predictions,
          slips,
          reader: state.reader,
          hints,
        })),
      );
    }
    return { model: modelOf(state) as ModelFor<Kind>, report: finished };
  }
}
