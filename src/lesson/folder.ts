// A lesson's files. A change counts once its line is in the history. The other files are made from that.
import {
  type FileHandle,
  mkdir,
  open,
  readdir,
  readFile,
  rename,
  rm,
  stat,
  writeFile,
} from 'node:fs/promises';
import { join } from 'node:path';
import type { z } from 'zod';
import { PARTIAL } from '../claim.js';
import { AcclimateError, asWriteError, type Warn } from '../errors.js';
import { realDestination, statOf } from '../paths.js';
import {
  type Event,
  eventCounting,
  eventSchema,
  FORMAT_VERSION,
  type Header,
  headerSchema,
} from './history.js';
import { Ledger } from './ledger.js';

export const FILES = {
  history: 'history.jsonl',
  answers: 'answers.jsonl',
  guidelines: 'guidelines.md',
  teacher: 'teacher.jsonl',
  model: 'model',
  report: 'report.html',
};

function absent(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
  throw error;
}

function parsed<T>(schema: z.ZodType<T>, text: string, place: { file: string; line: number }): T {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // The schema refuses it.
  }
  if (Number((Object(value) as Partial<Header>).formatVersion) > FORMAT_VERSION)
    throw new AcclimateError(
      'CHECKPOINT_MISMATCH',
      'A later release wrote this lesson. Upgrade acclimate.',
      place,
    );
  const { data } = schema.safeParse(value);
  if (data) return data;
  const message = `This line is damaged. Restore it, or start a new lesson with this one's ${FILES.answers} as --labelled.`;
  throw new AcclimateError('CHECKPOINT_CORRUPT', message, place);
}

export interface Stored {
  header: Header;
  events: Event[];
  /** Of the whole lines. A last one without its end was never acknowledged. */
  bytes: number;
}

/** Undefined where no lesson has begun. */
export async function readHistory(folder: string): Promise<Stored | undefined> {
  const file = join(folder, FILES.history);
  const found = await statOf(folder);
  const failed = (error: unknown) => Promise.reject(asWriteError(error, folder) as Error);
  const names = found?.isDirectory() ? await readdir(folder).catch(failed) : [];
  if (!names.includes(FILES.history)) {
    if (!found || (found.isDirectory() && names.every((name) => name.startsWith('.')))) return undefined;
    throw new AcclimateError('OUTPUT_EXISTS', 'This exists, and is no lesson. Choose another output.', {
      file: folder,
    });
  }
  const content = await readFile(file).catch(failed);
  const bytes = content.lastIndexOf('\n') + 1;
  if (bytes === 0) return undefined;
  const [first, ...lines] = content.toString('utf8', 0, bytes - 1).split('\n');
  return {
    header: parsed(headerSchema, first, { file, line: 1 }),
    events: lines.map((line, index) =>
      eventCounting('indices', parsed(eventSchema, line, { file, line: index + 2 })),
    ),
    bytes,
  };
}

/** Its calls must not overlap. */
export class LessonFolder {
  readonly ledger: Ledger;
  guidelines = '';
  #bytes: number;
  /** What answers.jsonl holds, and its time and size then. */
  #answers = { text: '', stamp: '' };

  private constructor(
    readonly path: string,
    private readonly history: FileHandle,
    { header, events, bytes }: Stored,
    private readonly warn: Warn,
  ) {
    [this.ledger, this.#bytes] = [new Ledger(header, events), bytes];
  }

  /** Only its owner may read it, since it holds the text. */
  static async open(given: string, stored: Stored, warn: Warn): Promise<LessonFolder> {
    let history: FileHandle | undefined;
    try {
      const path = await realDestination(given);
      await mkdir(path, { recursive: true, mode: 0o700 });
      history = await open(join(path, FILES.history), 'a', 0o600);
      const folder = new LessonFolder(path, history, stored, warn);
      if (stored.bytes === 0) await folder.#append(stored.header);
      await folder.#catchUp(stored);
      return folder;
    } catch (error) {
      await history?.close();
      throw asWriteError(error, given);
    }
  }

  fileOf(name: keyof typeof FILES): string {
    return join(this.path, FILES[name]);
  }

  async commit(event: Event): Promise<void> {
    const bytes = this.#bytes;
    let takeBack;
    try {
      await this.#append(eventCounting('codePoints', event));
      takeBack = this.ledger.apply(event);
      await this.#writeAnswers();
    } catch (error) {
      takeBack?.();
      await this.history.truncate((this.#bytes = bytes)).catch(() => undefined);
      throw asWriteError(error, this.path);
    }
  }

  async setGuidelines(text: string): Promise<void> {
    await this.#replace('guidelines', text).catch((error: unknown) => {
      throw asWriteError(error, this.path);
    });
    this.guidelines = text;
  }

  close(): Promise<void> {
    return this.history.close();
  }

  async #append(value: Header | Event): Promise<void> {
    const line = Buffer.from(`${JSON.stringify(value)}\n`);
    if ((await this.history.stat()).size > this.#bytes) await this.history.truncate(this.#bytes);
    await this.history.appendFile(line);
    await this.history.datasync();
    this.#bytes += line.length;
  }

  /** A kill may have left answers.jsonl one change behind, or half a line short. */
  async #catchUp({ header, events }: Stored): Promise<void> {
    this.guidelines = new TextDecoder().decode(await readFile(this.fileOf('guidelines')).catch(absent));
    const text = (await readFile(this.fileOf('answers'), 'utf8').catch(absent)) ?? '';
    const isOurs =
      this.ledger.gold().startsWith(text) || new Ledger(header, events.slice(0, -1)).gold() === text;
    if (isOurs) this.#answers = { text, stamp: await this.#stamp() };
    await this.#writeAnswers();
  }

  async #stamp(): Promise<string> {
    const found = await stat(this.fileOf('answers'), { bigint: true }).catch(absent);
    return found ? `${found.mtimeNs} ${found.size}` : '';
  }

  async #writeAnswers(): Promise<void> {
    const [text, file, stamp] = [this.ledger.gold(), this.fileOf('answers'), await this.#stamp()];
    const isEdited = stamp !== '' && stamp !== this.#answers.stamp;
    if (isEdited) {
      const aside = join(this.path, `answers-edited-${Date.now()}.jsonl`);
      await rename(file, aside);
      this.warn(`${FILES.answers} was changed outside the lesson. That version is now ${aside}.`);
    }
    const earlier = this.#answers.text;
    if (isEdited || stamp === '' || !text.startsWith(earlier) || /[^\n]/.test(earlier.slice(-1))) {
      await this.#replace('answers', text);
    } else if (text.length > earlier.length) {
      await this.#extend(file, text.slice(earlier.length));
    }
    this.#answers = { text, stamp: await this.#stamp() };
  }

  async #extend(file: string, lines: string): Promise<void> {
    const handle = await open(file, 'a');
    try {
      await handle.appendFile(lines);
    } catch (error) {
      await handle.truncate(Buffer.byteLength(this.#answers.text));
      this.#answers.stamp = await this.#stamp();
      throw error;
    } finally {
      await handle.close();
    }
  }

  async #replace(name: keyof typeof FILES, text: string): Promise<void> {
    const temporary = join(this.path, `.${FILES[name]}${PARTIAL}`);
    try {
      await writeFile(temporary, text, { flush: true, mode: 0o600 });
      await rename(temporary, this.fileOf(name));
    } finally {
      await rm(temporary, { force: true });
    }
  }
}
