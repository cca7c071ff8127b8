import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import { emitWarning, messageOf, throwIfAborted } from '../errors.js';
import { agentFor } from './proxy.js';

const MAX_REDIRECTS = 10;
const ATTEMPTS = 5;
const FIRST_PAUSE = 200;
/** The hub counts requests in windows of five minutes. */
const LONGEST_PAUSE = 301_000;
const LONGEST_SILENT_PAUSE = 10_000;

/** A failure that another attempt may not meet. */
export class Transient extends Error {
  /** Whether the attempt got further than any before it, which makes it not count. */
  advanced = false;

  constructor(
    message: string,
    readonly pause = 0,
  ) {
    super(message);
  }
}

/** How long the server asks to be left alone, in milliseconds. `RateLimit` comes with every answer. */
function pauseAskedBy({ statusCode, headers }: IncomingMessage): number {
  const reset = /;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+)/.exec(String(headers.ratelimit))?.[1];
  // The header's seconds are rounded down.
  return 1000 * (statusCode === 429 && reset ? Number(reset) + 1 : Number(headers['retry-after']) || 0);
}

export interface Request {
  method: 'HEAD' | 'GET';
  /** How long the server may stay silent, in milliseconds. */
  timeout: number;
  headers?: Record<string, string>;
}

/** On node:http, because loading `fetch` holds the event loop and it hides the headers of a redirect. */
export abstract class Client {
  constructor(
    /** How long a download may stay silent, in milliseconds. */
    readonly stallTimeout: number,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** Follows redirects until `isFinal`, and gives the last address as `url`. A busy or failing server is a `Transient`. */
  async request(
    start: URL,
    request: Request,
    isFinal: (response: IncomingMessage) => boolean = () => false,
  ): Promise<IncomingMessage> {
    let url = start;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await this.send(url, request);
      const { statusCode: status = 0, headers } = response;
      if (status === 408 || status === 429 || status >= 500) {
        response.destroy();
        throw new Transient(`HTTP ${status}`, pauseAskedBy(response));
      }
      response.url = url.href;
      if (status < 300 || status >= 400 || !headers.location || isFinal(response)) return response;
      response.destroy();
      if (!URL.canParse(headers.location, url.href)) throw new Transient('a redirect to an invalid address');
      url = new URL(headers.location, url);
    }
    throw new Transient('too many redirects');
  }

  /** Repeats `attempt`, with growing pauses, while it throws a `Transient`. */
  async persist<Result>(file: string, attempt: () => Promise<Result>): Promise<Result> {
    for (let failures = 0; ;) {
      try {
        return await attempt();
      } catch (error) {
        throwIfAborted(this.signal);
        if (!(error instanceof Transient)) throw error;
        failures = error.advanced ? 0 : failures + 1;
        if (failures === ATTEMPTS) throw this.failed(file, error.message);
        const pause = Math.min(Math.max(error.pause, FIRST_PAUSE * 2 ** (failures - 1)), LONGEST_PAUSE);
        if (pause > LONGEST_SILENT_PAUSE)
          emitWarning(
            `The server is busy (${error.message}), so the download waits ${Math.round(pause / 1000)} s.`,
          );
        await sleep(pause, undefined, { signal: this.signal }).catch(() => throwIfAborted(this.signal));
      }
    }
  }

  abstract failed(file: string, reason: string): Error;

  protected abstract authorization(url: URL): string | undefined;

  private async send(url: URL, { method, timeout, headers }: Request): Promise<IncomingMessage> {
    const authorization = this.authorization(url);
    const allHeaders = {
      'user-agent': 'acclimate',
      'accept-encoding': 'identity',
      ...(authorization && { authorization }),
      ...headers,
    };
    // Until a proxy has answered, a request has no socket, and so heeds neither its timeout nor its signal.
    const tunnel = new AbortController();
    const agent = await agentFor(url, tunnel.signal);
    const proxied = {
      agent,
      // In a tunnel to an IP address, the agent would hold the certificate against "localhost".
      checkServerIdentity: (_: string, certificate: PeerCertificate) =>
        checkServerIdentity(url.hostname, certificate),
    };
    const giveUp = () => tunnel.abort();
    const timer = setTimeout(giveUp, timeout);
    this.signal?.addEventListener('abort', giveUp);
    const silence = `no answer for ${timeout / 1000} s`;
    try {
      return await new Promise<IncomingMessage>((resolve, reject) => {
        let response: IncomingMessage | undefined;
        const options = { method, timeout, headers: allHeaders, signal: this.signal, ...(agent && proxied) };
        const request = (url.protocol === 'http:' ? http : https).request(url, options, (received) => {
          response = received;
          resolve(received);
        });
        request.on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
          if (statusCode !== 200)
            request.destroy(new Error(`the proxy refused ${url.host} with HTTP ${statusCode}`));
        });
        request.on('timeout', () => (response ?? request).destroy(new Error(silence)));
        request.on('error', reject);
        request.end();
      });
    } catch (error) {
      const reason = messageOf(error) || String((error as NodeJS.ErrnoException).code);
      throw new Transient(tunnel.signal.aborted ? silence : reason);
    } finally {
      clearTimeout(timer);
      this.signal?.removeEventListener('abort', giveUp);
    }
  }
}
