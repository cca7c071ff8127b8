// The proxy variables, as Python reads them.
import type { Agent } from 'node:http';
import { AcclimateError } from '../errors.js';

export const variable = (name: string) => process.env[name]?.trim() || undefined;
const inEitherCase = (name: string) => variable(name.toLowerCase()) ?? variable(name);

/** An entry of NO_PROXY covers its subdomains too, and may name a port. */
function isExempt({ hostname, port, protocol }: URL): boolean {
  const host = `.${hostname.replace(/^\[|\]$/g, '')}`;
  const names = [host, `${host}:${port || (protocol === 'http:' ? 80 : 443)}`];
  const entries =
    inEitherCase('NO_PROXY')
      ?.toLowerCase()
      .split(/[\s,]+/) ?? [];
  return entries.some(
    (entry) => entry === '*' || names.some((name) => name.endsWith(`.${entry.replace(/^\*?\./, '')}`)),
  );
}

/** The proxy for an address, if any, and the variable that names it. */
export function proxyFor(url: URL): { name: string; address: URL } | undefined {
  const name = url.protocol === 'http:' ? 'HTTP_PROXY' : 'HTTPS_PROXY';
  const value = inEitherCase(name);
  if (value === undefined || isExempt(url)) return undefined;
  const address = value.includes('://') ? value : `http://${value}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return { name, address: new URL(address) };
  throw new AcclimateError('OPTION_INVALID', `Wrong ${name}: expected an address such as http://proxy:8080.`);
}

/** Undefined where the way is direct. `signal` ends the connection to the proxy. */
export async function agentFor(url: URL, signal: AbortSignal): Promise<Agent | undefined> {
  const proxy = proxyFor(url);
  if (!proxy) return undefined;
  return url.protocol === 'http:'
    ? new (await import('http-proxy-agent')).HttpProxyAgent(proxy.address, { signal })
    : new (await import('https-proxy-agent')).HttpsProxyAgent(proxy.address, { signal });
}
