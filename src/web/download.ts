import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { messageOf } from '../errors.js';
import { type Client, Transient } from './client.js';

export interface Download {
  url: URL;
  size?: number | undefined;
  /** It is checked if it is a SHA-256. */
  etag: string;
}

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

/** Fills the file `target`, going on from what it holds and after a break, and checks its size and checksum. */
export async function download(
  client: Client,
  label: string,
  { url, size, etag }: Download,
  target: string,
  advance: (bytes: number) => void,
): Promise<void> {
  const handle = await open(target, 'a+');
  let [received, hash] = [0, createHash('sha256')];
  /** The most that any attempt has had. */
  let furthest = 0;
  let reported = { bytes: 0, at: performance.now() };

  function report(): void {
    if (furthest > reported.bytes) advance(furthest - reported.bytes);
    reported = { bytes: furthest, at: performance.now() };
  }

  /** With a `fault`, the attempt ends too. */
  async function restart(fault?: string): Promise<void> {
    await handle.truncate(0);
    [received, hash] = [0, createHash('sha256')];
    if (fault) throw new Transient(fault);
  }

  async function receive(): Promise<void> {
    const headers = received > 0 ? { range: `bytes=${received}-` } : undefined;
    const response = await client.request(url, {
      method: 'GET',
      timeout: client.stallTimeout,
      headers,
    });
    try {
      const status = response.statusCode ?? 0;
      if (status === 200) await restart();
      else if (status !== 206 && status !== 416) throw client.failed(label, `HTTP ${status}`);
      else if (!response.headers['content-range']?.startsWith(`bytes ${received}-`))
        await restart('the server sent the wrong range');
      for await (const chunk of chunksOf(response)) {
        if (received + chunk.length > (size ?? Infinity)) await restart('the file is too long');
        await handle.appendFile(chunk);
        hash.update(chunk);
        furthest = Math.max(furthest, (received += chunk.length));
        if (performance.now() - reported.at >= REPORT_EVERY) report();
      }
    } finally {
      response.destroy();
    }
  }

  async function attempt(): Promise<void> {
    const before = furthest;
    try {
      if (received !== size) await receive();
      if (received < (size ?? 0)) throw new Transient('the file was cut off');
      if (/^[0-9a-f]{64}$/.test(etag) && hash.digest('hex') !== etag) await restart('the checksum is wrong');
      report();
    } catch (error) {
      if (error instanceof Transient) error.advanced = furthest > before;
      throw error;
    }
  }

  try {
    for await (const chunk of handle.createReadStream({
      start: 0,
      autoClose: false,
    }) as AsyncIterable<Buffer>) {
      hash.update(chunk);
      furthest = received += chunk.length;
    }
    await client.persist(label, attempt);
    await handle.datasync();
  } finally {
    await handle.close();
  }
}
