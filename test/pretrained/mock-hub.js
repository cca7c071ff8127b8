import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';

const digest = (algorithm, bytes) => createHash(algorithm).update(bytes).digest('hex');

export async function listen(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ method: request.method, url: request.url, headers: request.headers });
    handle(request, response);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { server, url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

export function sendRange(request, response, bytes) {
  const start = Number(/^bytes=(\d+)-$/.exec(request.headers.range)?.[1] ?? 0);
  const range = start > 0 && { 'content-range': `bytes ${start}-${bytes.length - 1}/${bytes.length}` };
  response.writeHead(range ? 206 : 200, { 'content-length': bytes.length - start, ...range });
  response.end(bytes.subarray(start));
}

/**
 * A hub on loopback. As on the real one, small files redirect within it and weights to storage at another origin.
 * `intercept` may answer in the hub's place, and each of `transfers` answers one request to storage.
 */
export async function startHub() {
  const revisions = new Map();
  const blobs = new Map();
  const hub = {
    intercept: undefined,
    transfers: [],
    publish(name, folder, revision = 'main') {
      const commit = digest('sha1', folder);
      for (const key of [revision, commit]) revisions.set(`${name}@${key}`, { commit, folder });
      return commit;
    },
  };

  const storage = await listen((request, response) => {
    (hub.transfers.shift() ?? sendRange)(request, response, blobs.get(request.url.slice(1)));
  });
  const front = await listen((request, response) => {
    if (hub.intercept?.(request, response)) return;
    if (request.url.startsWith('/small/'))
      return sendRange(request, response, blobs.get(request.url.slice(7)));
    if (!request.url.includes('/resolve/')) return response.writeHead(404).end();
    const [, name, revision, file] = /^\/(.+)\/resolve\/([^/]+)\/(.+)$/.exec(request.url);
    const found = revisions.get(`${name}@${decodeURIComponent(revision)}`);
    if (!found && revisions.has(`${name}@main`))
      return response.writeHead(404, { 'x-error-code': 'RevisionNotFound' }).end();
    if (!found) return response.writeHead(401, { 'x-error-code': 'RepoNotFound' }).end();
    response.setHeader('x-repo-commit', found.commit);
    const path = join(found.folder, file);
    if (!existsSync(path)) return response.writeHead(404, { 'x-error-code': 'EntryNotFound' }).end();

    const bytes = readFileSync(path);
    const isLarge = /\.(safetensors|bin)$/.test(file);
    const etag = digest(isLarge ? 'sha256' : 'sha1', bytes);
    blobs.set(etag, bytes);
    response.setHeader('x-linked-etag', `"${etag}"`);
    if (!isLarge) return response.writeHead(307, { location: `/small/${etag}` }).end();
    response.writeHead(302, { location: `${storage.url}/${etag}`, 'x-linked-size': bytes.length }).end();
  });

  const close = () => [front, storage].forEach((server) => server.close());
  return Object.assign(hub, {
    url: front.url,
    requests: front.requests,
    storageRequests: storage.requests,
    close,
  });
}
