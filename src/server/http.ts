// What both servers do alike.
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import type { Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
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

export const limitedTo = (mebibytes: number) =>
  bodyLimit({
    maxSize: mebibytes * 2 ** 20,
    onError: (c) => refuse(c, 413, 'LIMIT_EXCEEDED', `A request may have ${mebibytes} MiB. Send less at a time.`),
  });

/** The parser's own error would quote the body. */
export async function objectIn({ req }: Context): Promise<object> {
  const given: unknown = await req.json().catch(() => undefined);
  if (typeof given === 'object' && given !== null && !Array.isArray(given)) return given;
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
      const sweep = () => (performance.now() < deadline ? server.closeIdleConnections() : server.closeAllConnections());
      const sweeping = setInterval(sweep, 20);
      sweep();
      await closed.finally(() => clearInterval(sweeping));
    },
  };
}
