// A run's checkpoint: a record of each call of `fit`, and the files of tensors that the records name.
// Tensors wait in memory until a save is due, so a short run writes none. A save adds files, replaces the index,
// and only then deletes files, so a kill at any moment leaves a whole checkpoint. Every rank has the same weights,
// so rank 0 writes it alone, and any number of ranks can read it.
import type { Arguments } from '../../engine/commands.js';
import type { EngineScope, Handle } from '../../engine/index.js';
import { AcclimateError, emitWarning, messageOf } from '../../errors.js';
import type { Corpus, Outputs } from '../../workspace/corpus.js';
import type { RunFolder } from './folder.js';
import {
  damaged,
  type FileId,
  filesOf,
  type FitRecord,
  hasTrained,
  type Identity,
  type Index,
  ofAnotherRun,
  writeIndex,
} from './format.js';

/** A run works for this many times as long as a save takes, between saves. */
const WORK_TO_SAVE = 50;
/** No save is taken to be quicker than this. */
const QUICKEST = { milliseconds: 10, bytesPerMillisecond: 400_000 };
/** After a stop, a save that takes longer is given up, and the one before it stands. */
const STOP_MILLISECONDS = 1500;

/** In characters. Each save writes every note again. */
const LONGEST_NOTE = 2 ** 22;

export type Tensors = Arguments<'stateOf'>;

/** A fit that is under way, with the states that its next step will change. */
export interface Unfinished {
  number: number;
  record: FitRecord;
  changing: Handle<'state'>[];
}

const idsOf = (index: Index | undefined) => Object.keys(index?.checksums ?? {}).map(Number);

export class Journal {
  readonly #fits: Index['fits'];
  readonly #passes: NonNullable<Index['passes']>;
  /** As the run found them. Every rank has the same. */
  readonly #earlier: Index['passes'];
  readonly #held = new Map<FileId, Handle<'state'>>();
  #begun = 0;
  #nextFile: FileId;
  #lastSave = { ended: performance.now(), milliseconds: 0 };
  #hasNews = false;
  #closed: boolean;
  #warned = false;
  #deadline: AbortSignal | undefined;

  /** `scope` has no signal, since it must work after a stop. */
  private constructor(
    readonly scope: EngineScope,
    private readonly folder: RunFolder,
    private readonly identity: Identity,
    /** As the folder has it. */
    private stored: Index,
    writes: boolean,
  ) {
    this.#closed = !writes;
    this.#fits = { ...stored.fits };
    this.#earlier = stored.passes;
    this.#passes = structuredClone(stored.passes ?? { notes: {} });
    this.#nextFile = 1 + idsOf(stored).reduce((most, id) => Math.max(most, id), 0);
  }

  /** With no `earlier` checkpoint to go on from, it replaces whatever the folder has. */
  static async open(
    scope: EngineScope,
    folder: RunFolder,
    identity: Identity,
    earlier: Index | undefined,
    writes: boolean,
  ): Promise<Journal> {
    const stored = earlier ?? { identity, fits: {}, checksums: {} };
    const journal = new Journal(scope, folder, identity, stored, writes);
    if (writes && !earlier) await writeIndex(folder.index, stored);
    if (writes) await journal.#tidy();
    return journal;
  }

  /** Deletes the files that the index no longer names, and those that a killed run left half-written. */
  #tidy(): Promise<void> {
    return this.folder.keepOnly([this.folder.index, ...idsOf(this.stored).map(this.folder.fileOf)]);
  }

  /** Whether the folder holds no finished work. */
  get isEmpty(): boolean {
    return !hasTrained(this.stored) && !this.stored.passes;
  }

  get isClosed(): boolean {
    return this.#closed;
  }

  /** Numbers the run's next fit, and gives a copy of its record if there is one. */
  begin(plan: string): { number: number; record: FitRecord | undefined } {
    const number = this.#begun++;
    const record = this.#fits[number] as FitRecord | undefined;
    if (record && record.plan !== plan) throw this.strayed();
    return { number, record: structuredClone(record) };
  }

  end(number: number, record: FitRecord): void {
    this.#fits[number] = structuredClone({ ...record, changing: [] });
    this.#hasNews = true;
  }

  /** What `find` gives, as JSON with none of the user's text. It is saved if that costs little beside finding it. */
  async note<Found>(name: string, find: () => Promise<Found>): Promise<Found> {
    if (this.#earlier && name in this.#earlier.notes) return this.#earlier.notes[name] as Found;
    const found = await find();
    if (this.isDue(0) && JSON.stringify(found).length <= LONGEST_NOTE) {
      this.#passes.notes[name] = structuredClone(found);
      await this.save();
    }
    return found;
  }

  /** The same for the source's outputs. Ranks would have to pool theirs first, so they only read them. */
  async outputs(corpus: Corpus, model: Handle<'model'>, encode: () => Promise<Outputs>): Promise<Outputs> {
    const id = this.#earlier?.source;
    const outputs = await (id === undefined
      ? encode()
      : corpus.resources.scope.make('createOutputs', { model, corpus: corpus.handle }));
    await this.scope.nested(async (scope) => {
      const state = await scope.make('stateOf', { outputs });
      if (id !== undefined) return this.restore(id, state);
      if (corpus.resources.team.size > 1 || !this.isDue(await scope.call('measureState', { state }))) return;
      this.#passes.source = await this.hold({ outputs });
      await this.save();
    });
    return outputs;
  }

  strayed(): AcclimateError {
    return ofAnotherRun(['the method does not do what it did then'], this.folder.path);
  }

  /** Keeps tensors that will not change, though their owner may be freed, for the next save. */
  async hold(tensors: Tensors): Promise<FileId> {
    const id = this.#nextFile++;
    if (!this.#closed) this.#held.set(id, await this.scope.make('stateOf', tensors));
    return id;
  }

  async drop(ids: (FileId | undefined)[]): Promise<void> {
    for (const id of ids.filter((each) => each !== undefined)) {
      const state = this.#held.get(id);
      this.#held.delete(id);
      if (state) await this.scope.free([state]);
    }
  }

  /** Makes no more saves. The last one stays good. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.drop([...this.#held.keys()]);
  }

  /** Overwrites the tensors with what was saved. */
  async restore(id: FileId, state: Handle<'state'>): Promise<void> {
    const file = this.folder.fileOf(id);
    const checksum = await this.scope.call('loadState', { state, file }).catch((error: unknown) => {
      if (error instanceof AcclimateError && error.code === 'CHECKPOINT_CORRUPT') return undefined;
      throw error;
    });
    if (checksum === undefined || checksum !== this.stored.checksums[id]) throw damaged(file);
  }

  /** For a fit whose changing states have so many bytes. The clock decides only when to save, never a result. */
  isDue(bytes: number): boolean {
    const quickest = QUICKEST.milliseconds + bytes / QUICKEST.bytesPerMillisecond;
    const { ended, milliseconds } = this.#lastSave;
    return !this.#closed && performance.now() - ended >= WORK_TO_SAVE * Math.max(quickest, milliseconds);
  }

  /** When the run has been stopped, or has failed. */
  async saveLast(stopped: boolean, unfinished?: Unfinished): Promise<void> {
    if (!(unfinished ?? this.#hasNews)) return;
    if (stopped) this.#deadline ??= AbortSignal.timeout(STOP_MILLISECONDS);
    await this.save(unfinished);
  }

  /** A disk too small for the checkpoint may still hold the model, so a failure here is only a warning. */
  async save(unfinished?: Unfinished): Promise<void> {
    if (this.#closed) return;
    const started = performance.now();
    try {
      await this.#write(unfinished);
    } catch (error) {
      if (!this.#deadline?.aborted && !this.#warned) {
        this.#warned = true;
        emitWarning(
          `${this.folder.path}: Could not write a checkpoint (${messageOf(error)}). Check the free space.`,
        );
      }
    }
    await this.#tidy().catch(() => undefined);
    this.#lastSave = { ended: performance.now(), milliseconds: performance.now() - started };
  }

  async #write(unfinished: Unfinished | undefined): Promise<void> {
    const fits = { ...this.#fits };
    const states = new Map(this.#held);
    if (unfinished) {
      const changing = unfinished.changing.map((state) => {
        states.set(this.#nextFile, state);
        return this.#nextFile++;
      });
      fits[unfinished.number] = structuredClone({ ...unfinished.record, changing });
    }
    const checksums: Index['checksums'] = {};
    const { source, notes } = this.#passes;
    await this.scope.nested(
      async (scope) => {
        for (const id of [...Object.values(fits).flatMap(filesOf), ...(source ? [source] : [])]) {
          const state = states.get(id);
          checksums[id] = state
            ? await scope.call('saveState', { state, file: this.folder.fileOf(id) })
            : this.stored.checksums[id];
          if (state) await this.folder.flush(id);
        }
      },
      { signal: this.#deadline },
    );
    const passes = source || Object.keys(notes).length > 0 ? { passes: { source, notes: { ...notes } } } : {};
    const index = { identity: this.identity, fits, ...passes, checksums };
    await writeIndex(this.folder.index, index);
    Object.assign(this.#fits, fits);
    [this.stored, this.#hasNews] = [index, false];
    await this.drop(idsOf(index));
  }
}
