import { createHash } from 'node:crypto';
import { type FileHandle, open } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { messageOf } from '../../errors.js';
import { type HubClient, Transient } from './client.js';
import type { Lookup } from './lookup.js';

/** Between two reports of progress, in milliseconds. */
const REPORT_EVERY = 200;

/** Tells the network's failures, which are worth another attempt, from those of the disk. */
async function* chunksOf(response: IncomingMessage): AsyncGenerator<Buffer> {
  try {
    yield* response as AsyncIterable<Buffer>;
  } catch (error) {
    throw new Transient(messageOf(error));
  }
}

class Download {
  private received = 0;
  /** The most that any attempt has had. */
  private furthest = 0;
  private hash = createHash('sha256');
  private reported = { bytes: 0, at: performance.now() };

  constructor(
    private readonly client: HubClient,
    private readonly label: string,
    private readonly remote: Lookup,
    private readonly handle: FileHandle,
    private readonly advance: (bytes: number) => void,
  ) {}

  async attempt(): Promise<void> {
    const before = this.furthest;
    try {
      if (this.received !== this.remote.size) await this.receive();
      await this.verify();
      this.report();
    } catch (error) {
      if (error instanceof Transient) error.advanced = this.furthest > before;
      throw error;
    }
  }

  private async receive(): Promise<void> {
    const headers = this.received > 0 ? { range: `bytes=${this.received}-` } : undefined;
    const timeout = this.client.settings.stallTimeout;
    const response = await this.client.request(this.remote.url, { method: 'GET', timeout, headers });
    try {
      const status = response.statusCode ?? 0;
      if (status === 200) await this.restart();
      else if (status !== 206 && status !== 416) throw this.client.failed(this.label, `HTTP ${status}`);
      else if (!response.headers['content-range']?.startsWith(`bytes ${this.received}-`)) {
        await this.discard('the server sent the wrong range');
      }
      for await (const chunk of chunksOf(response)) await this.append(chunk);
    } finally {
      response.destroy();
    }
  }

  private async append(chunk: Buffer): Promise<void> {
    if (this.received + chunk.length > (this.remote.size ?? Infinity))
      await this.discard('the file is too long');
    await this.handle.appendFile(chunk);
    this.hash.update(chunk);
    this.received += chunk.length;
    this.furthest = Math.max(this.furthest, this.received);
    if (performance.now() - this.reported.at >= REPORT_EVERY) this.report();
  }

  private report(): void {
    if (this.furthest > this.reported.bytes) this.advance(this.furthest - this.reported.bytes);
    this.reported = { bytes: this.furthest, at: performance.now() };
  }

  private async verify(): Promise<void> {
    const { size, etag } = this.remote;
    if (size !== undefined && this.received < size) throw new Transient('the file was cut off');
    if (/^[0-9a-f]{64}$/.test(etag) && this.hash.digest('hex') !== etag)
      await this.discard('the checksum is wrong');
  }

  private async restart(): Promise<void> {
    await this.handle.truncate(0);
    this.received = 0;
    this.hash = createHash('sha256');
  }

  private async discard(reason: string): Promise<never> {
    await this.restart();
    throw new Transient(reason);
  }
}

/** Fills the new file `target`, resuming after a break, and checks its size and checksum. */
export async function download(
  client: HubClient,
  label: string,
  remote: Lookup,
  target: string,
  advance: (bytes: number) => void,
): Promise<void> {
  const handle = await open(target, 'ax');
  try {
    const transfer = new Download(client, label, remote, handle, advance);
    await client.persist(label, () => transfer.attempt());
    await handle.datasync();
  } finally {
    await handle.close();
  }
}
