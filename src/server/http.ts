// What both servers do alike.
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import type { Context, Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { AcclimateError } from '../errors.js';

/** With any port, since ssh may forward it to another. */
const LOOPBACK = /^(127(\.\d{1,3}){3}|localhost|\[::1\])(:\d+)?$/i;
/** Longer than a proxy's minute, so that no connection is closed just as a request is sent on it. */
const KEEP_ALIVE_MILLISECONDS = 65_000;

export const inUrl = (host: string) => (host.includes(':') ? `[${host}]` : host);
export const isLoopback = (host: string) => LOOPBACK.test(inUrl(host));

/** A page elsewhere may point its own name at this machine, or send a form here. */
export function isFromThisMachine({ req }: Context): boolean {
  const [host = '', origin] = [req.header('Host'), req.header('Origin')];
  return LOOPBACK.test(host) && (origin === undefined || origin === `http://${host}`);
}

export const refuse = (c: Context, status: ContentfulStatusCode, code: string, message: string) =>
  c.json({ error: { code, message } }, status);

/** hono's own limit fails on a chunked body, unless its server may replace the global `Request`. */
async function bodyOf({ req }: Context, mebibytes: number): Promise<string> {
  const length = req.header('Content-Length');
  function check(bytes: number): void {
    if (bytes > mebibytes * 2 ** 20)
      throw new AcclimateError('LIMIT_EXCEEDED', `A request may have ${mebibytes} MiB. Send less at a time.`);
  }
  check(Number(length));
  if (length !== undefined) return req.text();
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (req.raw.body?.values({ preventCancel: true }) ??
    []) as AsyncIterable<Uint8Array>) {
    check((bytes += chunk.length));
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

export async function objectIn(c: Context, mebibytes = 1): Promise<object> {
  try {
    const given: unknown = JSON.parse(await bodyOf(c, mebibytes));
    if (typeof given === 'object' && given !== null && !Array.isArray(given)) return given;
  } catch (error) {
    // The parser's own error would quote the body.
    if (error instanceof AcclimateError) throw error;
  }
  throw new AcclimateError('INPUT_INVALID', 'Send a JSON object.');
}

export interface Listening {
  port: number;
  /** Requests that are under way get so long to end. */
  close(milliseconds?: number): Promise<void>;
}

/** Port 0 takes a free one. */
export async function listen(app: Pick<Hono, 'fetch'>, host: string, port: number): Promise<Listening> {
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false }) as Server;
  server.keepAliveTimeout = KEEP_ALIVE_MILLISECONDS;
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const message = `Could not listen on port ${port} of ${host} (${String((cause as NodeJS.ErrnoException).code)}). Name another with --port, or 0 for any.`;
    throw new AcclimateError('OPTION_INVALID', message, { cause });
  }
  return {
    port: (server.address() as AddressInfo).port,
    async close(milliseconds = 0) {
      const closed = once(server.close(), 'close');
      const deadline = performance.now() + milliseconds;
      const sweep = () =>
        performance.now() < deadline ? server.closeIdleConnections() : server.closeAllConnections();
      const sweeping = setInterval(sweep, 20);
      sweep();
      await closed.finally(() => clearInterval(sweeping));
    },
  };
}
