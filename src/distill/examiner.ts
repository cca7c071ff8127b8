// Holds a student against its teacher, on text that it has not seen.
import type { Precision } from '../engine/index.js';
import { agreement } from '../methods/corrections.js';
import { predictAll } from '../model/predict.js';
import { type ModelState, withPrecision } from '../model/state.js';
import { sum } from '../numbers.js';
import { readBlocks } from '../pipeline/blocks.js';
import { elementCount } from '../pretrained/weights/tensors.js';
import type { Control } from '../progress.js';
import type { Document, Predicted } from '../text/document.js';
import { namesIn } from '../text/labels.js';
import type { Candidate, Cost } from './report.js';

const TIMED_SECONDS = 0.5;
const WARMING_DOCUMENTS = 4;

export class Examiner {
  private constructor(
    private readonly answers: Predicted[],
    readonly tokens: number,
    private readonly precision: Precision | undefined,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** The teacher answers as the user has it. Students answer, and all are timed, in `precision`. */
  static async open(
    teacher: ModelState,
    held: Document[],
    precision: Precision | undefined,
    control: Control,
  ) {
    let tokens = 0;
    for await (const { tokenized } of readBlocks(held, teacher.reader)) tokens += tokenized.tokens.length;
    const total = sum(held.map(({ text }) => text.length));
    return new Examiner(
      await predictAll(teacher, held, { ...control, total }),
      tokens,
      precision,
      control.signal,
    );
  }

  /** How many spans or labels the agreement rests on. Of classes, the commonest says little. */
  evidence({ task }: ModelState): number {
    const counts = new Map<string, number>();
    for (const label of this.answers.flatMap(({ prediction }) => namesIn(prediction)))
      counts.set(label, (counts.get(label) ?? 0) + 1);
    return sum(counts.values()) - (task.exclusive ? Math.max(...counts.values()) : 0);
  }

  async #predict(state: ModelState, count?: number): Promise<Predicted[]> {
    const documents = this.answers.slice(0, count).map(({ document }) => document);
    return predictAll(withPrecision(state, this.precision), documents, { signal: this.signal });
  }

  async costOf(state: ModelState): Promise<Cost> {
    await this.#predict(state, WARMING_DOCUMENTS);
    const started = performance.now();
    let [passes, seconds] = [0, 0];
    for (; seconds < TIMED_SECONDS; seconds = (performance.now() - started) / 1000, passes++)
      await this.#predict(state);
    const { layers, parameters: all } = state.spec.architecture;
    const sizes = all.filter(({ whole }) => !whole).map(({ shape }) => elementCount(shape));
    const parameters = sum(sizes) * state.network.members.length;
    return { layers, parameters, bytes: 4 * parameters, tokensPerSecond: (passes * this.tokens) / seconds };
  }

  async examine(student: ModelState): Promise<Candidate> {
    const rows = await this.#predict(student);
    const taught = this.answers.map(({ document, prediction }) => ({ ...document, ...prediction }));
    const { task } = student;
    const beyondChance = task.exclusive
      ? task.fitOn(rows.map(({ prediction }, index) => ({ document: taught[index], prediction })))
      : undefined;
    const same = new Map(this.answers.map(({ document, prediction }) => [document, prediction]));
    return { ...(await this.costOf(student)), agreement: beyondChance ?? agreement(rows, same) };
  }
}
