// A conversation with an OpenAI-compatible server, whatever its dialect and its faults.
import { setTimeout as sleep } from 'node:timers/promises';
import OpenAI from 'openai';
import { z } from 'zod';
import { AcclimateError, emitWarning, throwIfAborted } from '../../errors.js';
import { duration, printable } from '../../text/display.js';
import { Unanswered, withGrace } from '../ask.js';
import { teacherKey } from './address.js';
import { faultOf } from './faults.js';
import type { Message } from './prompt.js';
import { send } from './transport.js';

/** In milliseconds. */
const [FIRST_PAUSE, LONGEST_OWN_PAUSE, LONGEST_SILENT_PAUSE, LONGEST_PAUSE] = [500, 30_000, 10_000, 600_000];
/** The tokens that a model which reasons first is given for that. */
const ROOM_TO_THINK = 8192;
const NAMES_SHOWN = 10;

const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const text = z.union([
  z.string(),
  z
    .array(z.object({ text: z.string().catch('') }))
    .transform((parts) => parts.map((part) => part.text).join('')),
]);
const completionSchema = z.object({
  choices: z
    .array(z.object({ finish_reason: lenient(z.string()), message: z.object({ content: lenient(text) }) }))
    .min(1),
  usage: lenient(z.object({ prompt_tokens: z.int().min(0), completion_tokens: z.int().min(0) })),
});
const modelsSchema = z.object({ data: z.array(z.object({ id: z.string() })) });

export interface Request {
  model: string;
  messages: Message[];
  schema: Record<string, unknown>;
  /** Enough for any true answer. It cuts off a model that has begun to repeat itself. */
  maxTokens: number;
}

/** What the server has been found to take. */
interface Dialect {
  schema: boolean;
  temperature: boolean;
  limit: 'max_tokens' | 'max_completion_tokens' | undefined;
}

function plainer(dialect: Dialect, complaint: string): Dialect | undefined {
  const { schema, temperature, limit } = dialect;
  if (temperature && complaint.includes('temperature')) return { ...dialect, temperature: false };
  if (limit && complaint.includes(limit))
    return { ...dialect, limit: limit === 'max_tokens' ? 'max_completion_tokens' : undefined };
  return schema ? { ...dialect, schema: false } : undefined;
}

function clientFor(url: URL, key: string | undefined, timeout: number): OpenAI {
  // Its constructor reads OPENAI_* variables, not all of which an option can override.
  const { env } = process;
  process.env = {};
  try {
    return new OpenAI({
      ...{ baseURL: url.href, timeout, fetch: send, logLevel: 'off' },
      // Its own retries cannot be stopped while they wait, and each waits alone.
      maxRetries: 0,
      apiKey: key ?? 'none',
      defaultHeaders: key === undefined ? { authorization: null } : {},
    });
  } finally {
    process.env = env;
  }
}

export class Chat {
  readonly used = { requests: 0, tokens: { prompt: 0, answer: 0 } };
  /** How many more requests the server may work on. */
  allowance = Infinity;
  readonly #key = teacherKey();
  readonly #client: OpenAI;
  #dialect: Dialect = { schema: true, temperature: true, limit: 'max_tokens' };
  #thinks = false;
  #reached = false;
  #quietUntil = 0;

  constructor(
    private readonly url: URL,
    timeoutSeconds: number,
  ) {
    this.#client = clientFor(url, this.#key, Math.ceil(1000 * timeoutSeconds));
  }

  /** Of what the server has named. */
  readonly shown = (name: string) =>
    printable(this.#key ? name.replaceAll(this.#key, '…') : name).slice(0, 200);

  async onlyModel(signal: AbortSignal | undefined): Promise<string> {
    const listing = (own: AbortSignal) => this.#client.get<unknown>('/models', { signal: own });
    const names =
      modelsSchema.safeParse(await this.#persist(listing, signal)).data?.data.map(({ id }) => id) ?? [];
    if (names.length === 1) return names[0];
    const listed =
      names.slice(0, NAMES_SHOWN).map(this.shown).join(', ') +
      (names.length > NAMES_SHOWN ? ' and more' : '');
    const message = `The teacher at ${this.url.origin} lists ${listed || 'no model'}. Name one with --teacher-name (name).`;
    throw new AcclimateError('OPTION_INVALID', message);
  }

  /** The model's reply, which is empty if it gave none. */
  async reply(request: Request, signal: AbortSignal | undefined): Promise<string> {
    const thinks = this.#thinks;
    const maxTokens = request.maxTokens + (thinks ? ROOM_TO_THINK : 0);
    const completion = await this.#persist((own) => this.#complete({ ...request, maxTokens }, own), signal);
    const { choices, usage } = completion;
    this.used.tokens.prompt += usage?.prompt_tokens ?? 0;
    this.used.tokens.answer += usage?.completion_tokens ?? 0;
    const [
      {
        finish_reason: end,
        message: { content = '' },
      },
    ] = choices;
    if (thinks || end !== 'length' || !/^\s*(<think|$)|<\/think/.test(content)) return content;
    this.#thinks = true;
    return this.reply(request, signal);
  }

  /** A plainer dialect is kept only if it works, since the complaint may have been about the text. */
  async #complete({ model, messages, schema, maxTokens }: Request, signal: AbortSignal) {
    for (let dialect = this.#dialect, changed = false; ; changed = true) {
      if (this.allowance < 1)
        throw new Unanswered(
          'The budget of requests is spent. Raise it with --teacher-budget (budget).',
          false,
        );
      this.allowance--;
      this.used.requests++;
      const format = { type: 'json_schema', json_schema: { name: 'answer', strict: true, schema } } as const;
      const body = {
        ...{ model, messages },
        ...(dialect.schema && { response_format: format }),
        ...(dialect.temperature && { temperature: 0 }),
        ...(dialect.limit && { [dialect.limit]: maxTokens }),
      };
      try {
        const completion = completionSchema.parse(
          await this.#client.chat.completions.create(body, { signal }),
        );
        if (changed) this.#dialect = dialect;
        return completion;
      } catch (error) {
        throwIfAborted(signal);
        const { turnedAway, complaint } = faultOf(error, this.#reached);
        if (turnedAway) this.allowance++;
        const next = complaint === undefined ? undefined : plainer(dialect, complaint);
        if (!next) throw error;
        dialect = next;
      }
    }
  }

  /** When the server asks for a pause, every request keeps it. */
  async #persist<T>(
    attempt: (signal: AbortSignal) => Promise<T>,
    signal: AbortSignal | undefined,
  ): Promise<T> {
    for (let attempts = 1; ; attempts++) {
      for (let wait; (wait = this.#quietUntil - performance.now()) > 0;)
        await sleep(wait, undefined, { signal }).catch(() => throwIfAborted(signal));
      try {
        const result = await withGrace(signal, attempt);
        this.#reached = true;
        return result;
      } catch (error) {
        throwIfAborted(signal);
        if (error instanceof AcclimateError) throw error;
        const fault = faultOf(error, this.#reached);
        const pause = fault.pause ?? Math.min(FIRST_PAUSE * 2 ** (attempts - 1), LONGEST_OWN_PAUSE);
        if (attempts >= fault.attempts || pause > LONGEST_PAUSE) {
          const message = `The teacher at ${this.url.origin} ${fault.message}`;
          throw fault.general ? new AcclimateError('TEACHER_FAILED', message) : new Unanswered(message);
        }
        if (pause > LONGEST_SILENT_PAUSE && this.#quietUntil < performance.now())
          emitWarning(`The teacher is busy, so the run waits ${duration(pause / 1000)}.`);
        this.#quietUntil = Math.max(this.#quietUntil, performance.now() + pause);
      }
    }
  }
}
