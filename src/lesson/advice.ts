// What the teacher has said of each passage, under the types' keys.
import { messageOf, type Warn } from '../errors.js';
import type { ModelState } from '../model/state.js';
import type { Syllabus } from '../teachers/syllabus.js';
import { hasLabels, type Labels, renamedIn } from '../text/labels.js';
import { inTurns } from '../turns.js';
import type { Adviser } from './adviser.js';
import type { LessonFolder } from './folder.js';
import type { Text } from './ledger.js';
import type { Passages } from './passages.js';

/** After so many failures in a row, the teacher is left alone. */
const MOST_FAILURES = 3;

export interface Advising {
  folder: LessonFolder;
  passages: Passages;
  source: ModelState;
  /** From other names for the types to their present ones. */
  labelMap: () => Record<string, string>;
  signal: AbortSignal;
  warn: Warn;
}

export class Advice {
  readonly #said = new Map<string, Labels | undefined>();
  readonly #inTurn = inTurns();
  #failures = 0;
  #types = new Set<string>();

  constructor(
    readonly adviser: Adviser,
    private readonly advising: Advising,
  ) {}

  of({ id }: Text): Labels | undefined {
    return this.#said.get(id);
  }

  readonly lacks = ({ id }: Text): boolean => {
    const { types } = this.advising.folder.ledger;
    // What it said before a type came may lack that type.
    if ([...types.keys()].some((key) => !this.#types.has(key))) {
      this.#said.clear();
      this.#types = new Set(types.keys());
    }
    return this.#failures < MOST_FAILURES && types.size > 0 && !this.#said.has(id);
  };

  /** A teacher that fails costs its guesses, and not the lesson. */
  fetch(texts: Text[]): Promise<void> {
    const { folder, passages, signal, warn } = this.advising;
    return this.#inTurn(async () => {
      const wanted = texts.filter(this.lacks);
      if (wanted.length === 0) return;
      let answers: (Labels | undefined)[] = [];
      const keys = new Map([...folder.ledger.types].map(([key, name]) => [name, key]));
      try {
        answers = await this.adviser.ask(
          wanted.map((text) => passages.documentOf(text)),
          this.#syllabus(),
          folder.guidelines,
        );
        this.#failures = 0;
      } catch (error) {
        this.#failures++;
        if (!signal.aborted) warn(`The model makes the guesses where the teacher fails. ${messageOf(error)}`);
      }
      for (const [index, { id }] of wanted.entries()) {
        const labels = answers.at(index);
        this.#said.set(
          id,
          labels && hasLabels(labels) ? renamedIn(labels, (name) => keys.get(name) ?? name) : undefined,
        );
      }
    });
  }

  #syllabus(): Syllabus {
    const { folder, passages, source, labelMap, warn } = this.advising;
    const { ledger } = folder;
    const whole = [...ledger.rows.values()].filter(
      (row) => row.by !== 'check' && ledger.unknownIn(row).length === 0,
    );
    return {
      ...{ task: source.task, markers: source.reader.markers, open: false, warn },
      names: [...ledger.types.values()],
      labelMap: labelMap(),
      labelled: whole
        .slice(0, 100)
        .map((row) => ({ ...passages.documentOf(row), ...renamedIn(row, ledger.nameOf) })),
    };
  }
}
