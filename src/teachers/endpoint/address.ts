// Where text may be sent, and with what key.
import { AcclimateError } from '../../errors.js';

const wrong = (message: string) => new AcclimateError('OPTION_INVALID', message);
const bare = (host: string) => host.toLowerCase().replace(/^\[|\]$/g, '');

/** A URL's host is in its one canonical form. No name is looked up, since the answer could change. */
export const isLoopback = ({ hostname }: URL) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

/** The API's root. No message quotes the address, which may hold a secret. */
export function allowedAddress(given: string, allowHosts: readonly string[] = []): URL {
  if (!/^https?:\/\//i.test(given) || !URL.canParse(given))
    throw wrong("Wrong teacher's URL: expected an address such as http://127.0.0.1:8080/v1.");
  const url = new URL(given);
  if (url.username || url.password || url.search || url.hash)
    throw wrong(
      "The teacher's URL may have no name, password or query in it. Put a key in ACCLIMATE_TEACHER_KEY.",
    );
  const host = bare(url.hostname);
  if (!isLoopback(url) && !allowHosts.map(bare).includes(host)) {
    const message = `The teacher is at ${host}, so your text would leave this machine. If it may, give --allow-host ${host} (allowHosts).`;
    throw new AcclimateError('HOST_NOT_ALLOWED', message);
  }
  url.pathname = url.pathname === '/' ? '/v1' : url.pathname.replace(/(\/chat\/completions)?\/*$/, '');
  return url;
}

export function teacherKey(): string | undefined {
  const key = process.env.ACCLIMATE_TEACHER_KEY?.trim() ?? '';
  if (/^[!-~]*$/.test(key)) return key || undefined;
  throw wrong('Wrong ACCLIMATE_TEACHER_KEY: expected one word of ASCII characters.');
}
