// A teacher's answers on disk, so that no question is asked twice. docs/storage.md describes the file.
import { appendFileSync, constants } from 'node:fs';
import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { AcclimateError, asWriteError } from '../errors.js';
import { hashOf } from '../training/hash.js';
import type { Answer } from './forms.js';

const FORMAT_VERSION = 1;
const { O_APPEND, O_CREAT, O_NOFOLLOW, O_RDWR } = constants;

interface Line {
  formatVersion?: number;
  key: string;
  answer: Answer;
  checksum: string;
}

const checksumOf = (key: string, answer: Answer) => hashOf([key, answer]).slice(0, 8);

function parsed(line: string): Partial<Line> {
  try {
    return Object(JSON.parse(line)) as Partial<Line>;
  } catch {
    return {};
  }
}

/** Each line stands alone, so a torn one costs only its own answer, and several runs may add to one file. */
export class AnswerLog {
  readonly #answers = new Map<string, Answer>();
  #stored: { file: string; handle: FileHandle } | undefined;

  /** Without a file, the answers last as long as this object. */
  static async open(file: string | undefined): Promise<AnswerLog> {
    const log = new AnswerLog();
    if (file === undefined) return log;
    try {
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      const handle = await open(file, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW, 0o600);
      log.#stored = { file, handle };
      const content = await handle.readFile('utf8');
      for (const { formatVersion = FORMAT_VERSION, key, answer, checksum } of content
        .split('\n')
        .map(parsed)) {
        if (formatVersion > FORMAT_VERSION) {
          const message =
            'A later release wrote these answers. Upgrade acclimate, or delete the file to ask again.';
          throw new AcclimateError('CHECKPOINT_MISMATCH', message, { file });
        }
        if (key && answer && checksum === checksumOf(key, answer)) log.#answers.set(key, answer);
      }
      if (!content.endsWith('\n'))
        await handle.appendFile(`${content ? '' : JSON.stringify({ formatVersion: FORMAT_VERSION })}\n`);
      return log;
    } catch (error) {
      await log.close();
      throw asWriteError(error, file);
    }
  }

  get(key: string): Answer | undefined {
    return this.#answers.get(key);
  }

  /** Once this returns, the answer outlasts a kill. */
  add(key: string, answer: Answer): void {
    this.#answers.set(key, answer);
    if (!this.#stored) return;
    const line: Line = { key, answer, checksum: checksumOf(key, answer) };
    try {
      appendFileSync(this.#stored.handle.fd, `${JSON.stringify(line)}\n`);
    } catch (error) {
      throw asWriteError(error, this.#stored.file);
    }
  }

  async close(): Promise<void> {
    const handle = this.#stored?.handle;
    this.#stored = undefined;
    await handle?.datasync().catch(() => undefined);
    await handle?.close();
  }
}
