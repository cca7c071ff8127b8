// Calls to functions that run in another thread or process.
import { AcclimateError, type ErrorCode } from '../errors.js';

type Methods = Record<string, (given: never) => unknown>;

export interface Question {
  ticket: number;
  name: string;
  given: unknown;
}

export type Answer = { ticket: number } & (
  { result: unknown } | { code: ErrorCode; message: string; file?: string | undefined }
);

export interface Link {
  /** What errors call the other end. */
  name: string;
  send(question: Question): void;
  /** Whether the other end keeps this thread alive. */
  hold(held: boolean): void;
}

/** The calling end. Its owner passes on each answer, and the news that the other end has gone. */
export class Remote<Offered extends Methods> {
  readonly #waiting = new Map<number, (answer: Answer) => void>();
  #tickets = 0;
  #failure: string | undefined;

  constructor(private readonly link: Link) {}

  async call<Name extends keyof Offered & string>(
    name: Name,
    given: Parameters<Offered[Name]>[0],
  ): Promise<Awaited<ReturnType<Offered[Name]>>> {
    const answer = await new Promise<Answer>((resolve) => {
      const ticket = this.#tickets++;
      this.#waiting.set(ticket, resolve);
      this.link.hold(true);
      if (this.#failure === undefined) this.link.send({ ticket, name, given });
      else this.fail(this.#failure);
    });
    // The message has its place already.
    if ('code' in answer)
      throw Object.assign(new AcclimateError(answer.code, answer.message), { file: answer.file });
    return answer.result as Awaited<ReturnType<Offered[Name]>>;
  }

  settle(answer: Answer): void {
    this.#waiting.get(answer.ticket)?.(answer);
    this.#waiting.delete(answer.ticket);
    if (this.#waiting.size === 0) this.link.hold(false);
  }

  fail(cause: string): void {
    this.#failure ??= cause;
    const message = `${this.link.name} stopped (${this.#failure}). Load the model again.`;
    for (const ticket of this.#waiting.keys()) this.settle({ ticket, code: 'ENGINE_FAILED', message });
  }
}

/** The other end. `explain` words the errors that are not acclimate's own. */
export async function answer(
  methods: Methods,
  { ticket, name, given }: Question,
  explain: (error: unknown) => AcclimateError,
): Promise<Answer> {
  try {
    return { ticket, result: await methods[name](given as never) };
  } catch (error) {
    const { code, message, file } = error instanceof AcclimateError ? error : explain(error);
    return { ticket, code, message, file };
  }
}
