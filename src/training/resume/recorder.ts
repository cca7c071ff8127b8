// Lets one call of `fit` go on where it was, with no help from its method.
//
// A resumed run calls the method again. The method's own state, such as its current teacher, follows from the steps
// that it was asked about and from what it read of the student. So those reads are recorded, and on resuming the
// method is asked about every past step again and is shown the same. No step is trained twice.
import type { EngineScope, Handle, Term } from '../../engine/index.js';
import { emitWarning } from '../../errors.js';
import { weightsOf } from '../../model/state.js';
import type { Outputs } from '../../workspace/corpus.js';
import type { Objective, Step } from '../objective.js';
import type { Fitted, Run } from '../run.js';
import type { FileId, FitRecord, Tally } from './format.js';
import type { Journal, Tensors, Unfinished } from './journal.js';

/** Of one fit's copies of the student. A method that reads it at every step would otherwise fill the disk. */
const MOST_COPIED_BYTES = 2 ** 31;

type Best = Pick<Fitted, 'model' | 'outputs'>;

export class Recorder {
  readonly resumed: boolean;
  readonly record: FitRecord;
  readonly #number: number;
  readonly #endedBefore: boolean;
  /** By the trainer or mean teacher that it is of, in the order in which they came. */
  readonly #changing = new Map<Handle, Handle<'state'>>();
  readonly #bytes = { changing: 0, copied: 0 };

  constructor(
    private readonly journal: Journal,
    private readonly run: Run,
    count: number,
    fresh: Tally,
  ) {
    const plan = `${run.stage.name}, ${run.stage.sequences.length} sequences, ${count} steps`;
    const { number, record } = journal.begin(plan);
    this.#number = number;
    this.resumed = record !== undefined;
    this.record = record ?? { plan, tally: fresh, looks: {}, best: {}, changing: [] };
    this.#endedBefore = this.record.tally.ended;
  }

  /** Saves from now on an object that each step changes. */
  async follow(owner: Handle, tensors: Tensors): Promise<void> {
    if (this.#changing.has(owner)) return;
    const state = await this.run.scope.make('stateOf', tensors);
    this.#changing.set(owner, state);
    this.#bytes.changing += await this.#bytesOf(tensors);
  }

  async #followTeachers(terms: Term[]): Promise<void> {
    for (const term of terms)
      if ('teacher' in term)
        await this.follow(term.teacher, { teacher: term.teacher, from: this.run.stage.depth });
  }

  /** The terms of a step that is about to be taken. */
  async watch(objective: Objective, step: Step): Promise<Term[]> {
    const read: { student?: Handle<'model'>; outputs?: Outputs } = {};
    const terms = await objective.terms({
      ...step,
      get student() {
        return (read.student = step.student);
      },
      outputs: async () => (read.outputs = await step.outputs()),
    });
    // At the first step the student is the source.
    if (step.index > 0 && (read.student ?? read.outputs)) {
      const stored = read.outputs && (await this.#areSmall(read.outputs)) ? read.outputs : undefined;
      if (stored) await this.run.corpus.complete(stored);
      this.record.looks[step.index] = {
        model: read.student || !stored ? await this.#holdCopy(step.student, !!read.student) : undefined,
        outputs: stored && (await this.journal.hold({ outputs: stored })),
      };
    }
    await this.#followTeachers(terms);
    return terms;
  }

  /** Outputs that are larger than the trained weights are computed again from those, and not stored. */
  async #areSmall(outputs: Outputs): Promise<boolean> {
    const trained = { model: weightsOf(this.run.source), from: this.run.stage.depth };
    return (await this.#bytesOf({ outputs })) <= (await this.#bytesOf(trained));
  }

  #bytesOf(tensors: Tensors): Promise<number> {
    return this.journal.scope.nested(async (scope) =>
      scope.call('measureState', { state: await scope.make('stateOf', tensors) }),
    );
  }

  /** A copy that only stands in for larger outputs is not `counted`. */
  async #holdCopy(student: Handle<'model'>, counted: boolean): Promise<FileId | undefined> {
    if (this.journal.isClosed) return undefined;
    return this.run.scope.nested(async (scope) => {
      const { depth } = this.run.stage;
      const copy = { model: await scope.make('copyModel', { model: student, depth }), from: depth };
      if (counted) this.#bytes.copied += await this.#bytesOf(copy);
      if (this.#bytes.copied <= MOST_COPIED_BYTES) return this.journal.hold(copy);
      emitWarning(
        'The method reads the student too often for that to be stored, so no more checkpoints are made.',
      );
      await this.journal.close();
      return undefined;
    });
  }

  /** Asks the method again about a step that was taken before. */
  async replay(objective: Objective, step: Step): Promise<void> {
    const { journal, run } = this;
    if (step.index === 0)
      return this.#followTeachers(await objective.terms({ ...step, outputs: run.sourceOutputs }));
    const look = { ...this.record.looks[step.index] };
    await run.scope.nested(async (scope) => {
      if (look.model !== undefined)
        await this.#restore(look.model, { model: step.student, from: run.stage.depth });
      let outputs = await this.#restoreOutputs(scope, look.outputs);
      const terms = await objective.terms({
        ...step,
        get student() {
          if (look.model === undefined) throw journal.strayed();
          return step.student;
        },
        async outputs() {
          return (outputs ??= await run.corpus.encode(scope, this.student, run.stage.precision));
        },
      });
      await this.#followTeachers(terms);
    });
  }

  /** After the last replay: puts the trainer and teachers back, and gives the kept epoch's model if there is one. */
  async catchUp(): Promise<Best | undefined> {
    const { scope } = this.run;
    const { depth } = this.run.stage;
    const { changing, best } = this.record;
    // A teacher that came only with the step that was stopped is in the record, and is still as it was made.
    for (const [index, state] of [...this.#changing.values()].slice(0, changing.length).entries())
      await this.journal.restore(changing[index], state);
    if (best.model === undefined) return undefined;
    const model = await scope.make('copyModel', { model: weightsOf(this.run.source), depth });
    await this.#restore(best.model, { model, from: depth });
    return { model, outputs: await this.#restoreOutputs(scope, best.outputs) };
  }

  #restore(id: FileId, tensors: Tensors): Promise<void> {
    return this.run.scope.nested(async (scope) =>
      this.journal.restore(id, await scope.make('stateOf', tensors)),
    );
  }

  async #restoreOutputs(owner: EngineScope, id: FileId | undefined): Promise<Outputs | undefined> {
    if (id === undefined) return undefined;
    const { source, corpus } = this.run;
    const outputs = await owner.make('createOutputs', { model: weightsOf(source), corpus: corpus.handle });
    await this.#restore(id, { outputs });
    return outputs;
  }

  /** No signal interrupts this, so the tally can follow it at once. */
  async keep({ model, outputs }: Best): Promise<void> {
    const { journal, record, run } = this;
    // They only save a pass at the end of the run, which is not worth sending them between ranks.
    const stored = run.corpus.resources.team.size === 1 && outputs && (await this.#areSmall(outputs));
    await journal.drop([record.best.model, record.best.outputs]);
    record.best = {
      model: await journal.hold({ model, from: run.stage.depth }),
      outputs: stored ? await journal.hold({ outputs }) : undefined,
    };
  }

  get #unfinished(): Unfinished {
    return { number: this.#number, record: this.record, changing: [...this.#changing.values()] };
  }

  /** Between steps. `settle` brings the tally up to date. */
  async saveIfDue(settle: (scope: EngineScope) => Promise<void>): Promise<void> {
    if (!this.journal.isDue(this.#bytes.changing)) return;
    await settle(this.run.scope);
    await this.journal.save(this.#unfinished);
  }

  /** A step that is stopped has changed nothing, so this is between steps too. */
  async saveOnStop(settle: (scope: EngineScope) => Promise<void>): Promise<void> {
    // A GPU's last steps may wait for sums that another rank will never join.
    const mayHang = this.run.corpus.resources.team.size > 1 && this.run.source.device !== 'cpu';
    if (this.record.tally.steps === 0 || mayHang) return;
    await settle(this.journal.scope);
    await this.journal.saveLast(true, this.#unfinished);
  }

  async end(): Promise<void> {
    if (!this.#endedBefore) this.journal.end(this.#number, this.record);
    await this.run.scope.free([...this.#changing.values()]);
  }
}
