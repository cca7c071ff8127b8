// What `predict` has found so far, so that a run that was killed can go on. docs/storage.md describes the file.
// It holds offsets, labels and scores, and none of the text. A resumed run reads the data again and writes the
// output again from its start, so no row can be lost or repeated, in any format.
import { createReadStream } from 'node:fs';
import { appendFile, rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { AcclimateError, messageOf } from '../errors.js';
import { emitWarning } from '../formats/index.js';
import type { Predicted } from '../pipeline/outputs.js';
import type { ClassifierPrediction, Document } from '../text/document.js';
import { DocumentsHash, hashOf } from '../training/hash.js';
import { type Identity, START_AGAIN, writtenLater } from '../training/resume/format.js';
import { refuseOther } from '../training/resume/identity.js';

const FORMAT_VERSION = 1;
const SAVE_MILLISECONDS = 1000;

type Row = [start: number, end: number, label: string, score: number][] | Omit<ClassifierPrediction, 'id'>;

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

export class PredictionLog {
  readonly file: string;
  /** How many predictions it holds. */
  count = 0;
  #started = false;
  #failed = false;

  /** `identify` reads the whole model, so a run that ends before its first save never calls it. */
  constructor(
    folder: string,
    private readonly identify: () => Promise<Identity>,
  ) {
    this.file = join(folder, 'predictions.log');
  }

  /** Takes over an earlier run's predictions. */
  async resume(): Promise<void> {
    let size = 0;
    for await (const { value, bytes } of wholeLines(this.file)) {
      if ('rows' in value) this.count += value.rows.length;
      else if (value.formatVersion > FORMAT_VERSION) throw writtenLater(this.file);
      else refuseOther(value.identity, await this.identify(), this.file);
      size += bytes + 1;
    }
    this.#started = size > 0;
    if (!this.#started) return rm(this.file, { force: true });
    // The last whole line may lack its end.
    await truncate(this.file, size - 1);
    await appendFile(this.file, '\n');
  }

  /** The predictions that it holds, for which it takes as many documents. */
  async *replay(documents: AsyncIterator<Document>): AsyncGenerator<Predicted> {
    for await (const { value } of wholeLines(this.file)) {
      if (!('rows' in value)) continue;
      const hash = new DocumentsHash();
      const rows: Predicted[] = [];
      for (const row of value.rows) {
        const next = await documents.next();
        if (next.done) break;
        await hash.add(next.value);
        rows.push(unpacked(next.value, row));
      }
      if (hash.digest() !== value.data) {
        const message = `This is the checkpoint of another run: "data" has changed. Give what that run had, or ${START_AGAIN}.`;
        throw new AcclimateError('CHECKPOINT_MISMATCH', message, { file: this.file });
      }
      yield* rows;
    }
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
