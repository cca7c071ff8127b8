// What `predict` has found so far, so that a run that was killed can go on. docs/storage.md describes the file.
// It holds offsets, labels and scores, and none of the text. A resumed run reads the data again and writes the
// output again from its start, so no row can be lost or repeated, in any format.
import { createReadStream } from 'node:fs';
import { appendFile, rm, truncate } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { emitWarning, messageOf } from '../../errors.js';
import type { ClassifierPrediction, Document, MultiLabelPrediction, Predicted } from '../../text/document.js';
import { DocumentsHash, hashOf } from '../../training/hash.js';
import { type Identity, ofAnotherRun, writtenLater } from '../../training/resume/format.js';
import { differences } from '../../training/resume/identity.js';

const FORMAT_VERSION = 1;
const SAVE_MILLISECONDS = 1000;

type Row =
  | [start: number, end: number, label: string, score: number][]
  | Omit<ClassifierPrediction, 'id'>
  | Omit<MultiLabelPrediction, 'id'>;

interface Header {
  formatVersion: number;
  identity: Identity;
}

/** Of consecutive documents, which `data` is a hash of. */
interface Batch {
  data: string;
  rows: Row[];
}

function packed({ prediction }: Predicted): Row {
  if ('spans' in prediction)
    return prediction.spans.map(({ start, end, label, score }) => [start, end, label, score]);
  const { id, ...row } = prediction;
  return row;
}

function unpacked(document: Document, row: Row): Predicted {
  const { id, text } = document;
  if (!Array.isArray(row)) return { document, prediction: { id, ...row } };
  const spans = row.map(([start, end, label, score]) => ({
    start,
    end,
    label,
    text: text.slice(start, end),
    score,
  }));
  return { document, prediction: { id, spans } };
}

const lineOf = (value: Header | Batch) => `${hashOf(value)} ${JSON.stringify(value)}\n`;

/** Up to the first that a kill or a power cut has spoiled. */
async function* wholeLines(file: string): AsyncGenerator<{ value: Header | Batch; bytes: number }> {
  const input = createReadStream(file);
  try {
    for await (const line of createInterface({ input })) {
      const value = JSON.parse(line.slice(line.indexOf(' '))) as Header | Batch;
      if (lineOf(value) !== `${line}\n`) return;
      yield { value, bytes: Buffer.byteLength(line) };
    }
  } catch (error) {
    if (!(error instanceof SyntaxError) && (error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  } finally {
    input.destroy();
  }
}

/** Of the run that began the log, if there is one. */
export async function loggedIdentity(file: string): Promise<Identity | undefined> {
  for await (const { value } of wholeLines(file)) {
    if ('rows' in value) break;
    if (value.formatVersion > FORMAT_VERSION) throw writtenLater(file);
    return value.identity;
  }
  return undefined;
}

export class PredictionLog {
  /** How many predictions it holds. */
  count = 0;
  #started = false;
  #failed = false;

  /** `identify` reads the whole model, so a run that ends before its first save never calls it. */
  constructor(
    readonly file: string,
    private readonly identify: () => Promise<Identity>,
  ) {}

  /**
   * Gives the predictions that it holds, for which it takes as many documents. If it `replaces` what another run
   * saved, it keeps only what fits, and returns the documents that it took in vain.
   */
  async *replay(
    documents: AsyncIterator<Document>,
    replaces: boolean,
  ): AsyncGenerator<Predicted, Document[]> {
    let [size, taken] = [0, [] as Document[]];
    for await (const { value, bytes } of wholeLines(this.file)) {
      let found: string[];
      if ('rows' in value) {
        const hash = new DocumentsHash();
        while (taken.length < value.rows.length) {
          const next = await documents.next();
          if (next.done) break;
          await hash.add(next.value);
          taken.push(next.value);
        }
        found = hash.digest() === value.data ? [] : ['"data" has changed'];
      } else {
        found =
          value.formatVersion > FORMAT_VERSION
            ? ['its release']
            : differences(value.identity, await this.identify());
      }
      if (found.length > 0 && replaces) break;
      if (found.length > 0) throw ofAnotherRun(found, this.file);
      if ('rows' in value) yield* taken.map((document, index) => unpacked(document, value.rows[index]));
      [this.count, size, taken] = [this.count + taken.length, size + bytes + 1, []];
    }
    this.#started = size > 0;
    // The last whole line may lack its end.
    if (this.#started) await truncate(this.file, size - 1).then(() => appendFile(this.file, '\n'));
    else await rm(this.file, { force: true });
    return taken;
  }

  /** Passes the predictions on, and saves them about once a second. */
  async *record(predictions: AsyncIterable<Predicted>): AsyncGenerator<Predicted> {
    let [hash, rows, saved] = [new DocumentsHash(), [] as Row[], performance.now()];
    for await (const row of predictions) {
      await hash.add(row.document);
      rows.push(packed(row));
      if (performance.now() - saved >= SAVE_MILLISECONDS) {
        await this.#save({ data: hash.digest(), rows });
        [hash, rows, saved] = [new DocumentsHash(), [], performance.now()];
      }
      yield row;
    }
  }

  /** A disk too small for the log may still hold the output, so a failure here is only a warning. */
  async #save(batch: Batch): Promise<void> {
    if (this.#failed) return;
    const header = this.#started
      ? ''
      : lineOf({ formatVersion: FORMAT_VERSION, identity: await this.identify() });
    this.#started = true;
    try {
      await appendFile(this.file, header + lineOf(batch));
      this.count += batch.rows.length;
    } catch (error) {
      this.#failed = true;
      emitWarning(`${this.file}: Could not write a checkpoint (${messageOf(error)}). Check the free space.`);
    }
  }
}
