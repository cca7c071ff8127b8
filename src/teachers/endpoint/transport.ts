// The client's `fetch`. Node's own follows redirects, reads a body of any size, and may have been given a proxy.
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { agentFor } from '../../web/proxy.js';
import { isLoopback } from './address.js';

const LARGEST_BODY = 2 ** 22;
const HEEDED_HEADERS = ['content-type', 'retry-after', 'retry-after-ms'];

/** Resolves once the whole body is there, so that the client's time-out covers that too. */
export async function send(address: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const url = new URL(address instanceof Request ? address.url : address);
  const signal = init.signal ?? new AbortController().signal;
  const secure = url.protocol === 'https:';
  // A proxy could read plain HTTP, and is not a host that the user has allowed. `false` is a direct connection.
  const agent = (secure && !isLoopback(url) && (await agentFor(url, signal))) || false;
  const headers = Object.fromEntries(new Headers(init.headers));
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = (secure ? https : http).request(
      url,
      { method: init.method, headers, signal, agent },
      resolve,
    );
    request.on('error', reject).end(init.body ?? undefined);
  });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > LARGEST_BODY) break;
    chunks.push(chunk);
  }
  return new Response(size === 0 || size > LARGEST_BODY ? null : Buffer.concat(chunks), {
    status: response.statusCode,
    headers: Object.entries(response.headers).flatMap(([name, value]): [string, string][] =>
      HEEDED_HEADERS.includes(name) ? [[name, String(value)]] : [],
    ),
  });
}
