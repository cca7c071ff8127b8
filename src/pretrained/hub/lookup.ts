import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isPlainName } from './cache.js';
import type { HubClient } from './client.js';

/** What the hub says of one file. */
export interface Lookup {
  url: URL;
  status: number;
  /** The hub's name for a failure, such as `EntryNotFound`, and its words. A proxy or a mirror may give none. */
  errorCode: string | undefined;
  errorMessage: string | undefined;
  commit: string | undefined;
  /** Names the content; for a large file it is its SHA-256. */
  etag: string;
  size: number | undefined;
}

function header(response: IncomingMessage, name: string): string | undefined {
  const value = response.headers[name];
  return typeof value === 'string' ? value : undefined;
}

/** With `commitOnly`, no redirect is followed once the commit is known. */
export async function lookUp(
  client: HubClient,
  url: URL,
  timeout: number,
  { commitOnly = false } = {},
): Promise<Lookup> {
  // A large file redirects to storage, and only the redirect describes it.
  const describesLargeFile = (response: IncomingMessage) =>
    header(response, 'x-linked-etag') !== undefined && header(response, 'x-linked-size') !== undefined;
  let commit: string | undefined;
  let linkedEtag: string | undefined;
  const observe = (response: IncomingMessage) => {
    commit ??= header(response, 'x-repo-commit');
    linkedEtag ??= header(response, 'x-linked-etag');
    return describesLargeFile(response) || (commitOnly && commit !== undefined);
  };
  const response = await client.request(url, { method: 'HEAD', timeout }, observe);
  response.resume();
  const status = observe(response) && Number(response.statusCode) < 400 ? 200 : Number(response.statusCode);
  const etag = (linkedEtag ?? header(response, 'etag') ?? '').replace(/^W\/|"/g, '');
  const size = Number(header(response, 'x-linked-size') ?? header(response, 'content-length'));
  return {
    url,
    status,
    errorCode: header(response, 'x-error-code'),
    errorMessage: header(response, 'x-error-message'),
    commit: commit !== undefined && isPlainName(commit) ? commit : undefined,
    etag: isPlainName(etag)
      ? etag
      : createHash('sha1').update([url.href, commit, etag].join(' ')).digest('hex'),
    size: Number.isSafeInteger(size) && size > 0 ? size : undefined,
  };
}
