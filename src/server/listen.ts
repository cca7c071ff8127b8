import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import type { Hono } from 'hono';
import { AcclimateError } from '../errors.js';

export interface Listening {
  port: number;
  /** Ends the connections too. */
  close(): Promise<void>;
}

/** Port 0 takes a free one. */
export async function listen(app: Pick<Hono, 'fetch'>, host: string, port: number): Promise<Listening> {
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false }) as Server;
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const message = `Could not listen on port ${port} (${String((cause as NodeJS.ErrnoException).code)}). Name another with --port, or 0 for any.`;
    throw new AcclimateError('OPTION_INVALID', message, { cause });
  }
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
