// Finds a wheel, downloads and checks it, and unpacks some of it. wheels.js gives the request on standard input.
// Progress goes to standard output, and the reason for a failure to standard error.
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import yauzl from 'yauzl';
import { Client } from '../../dist/web/client.js';
import { download } from '../../dist/web/download.js';

/** @typedef {NonNullable<import('./wheels.js').Unpacking['wheel']>} Wheel */

const SILENCE_MILLISECONDS = 30_000;
const SAID_EVERY_BYTES = 25e6;

/** @type {(url: URL) => string} */
const shown = (url) => (url.protocol === 'file:' ? fileURLToPath(url) : url.origin + url.pathname);

/** Gives an index's password to that host alone. */
class IndexClient extends Client {
  /** @param {URL} index */
  constructor(index) {
    super(SILENCE_MILLISECONDS, undefined);
    this.index = index;
  }

  /** @param {URL} url */
  authorization(url) {
    const { username, password, origin } = this.index;
    if (!username || url.origin !== origin) return undefined;
    return `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64')}`;
  }

  /** @param {string} _ @param {string} reason */
  failed(_, reason) {
    return new Error(reason);
  }
}

/** The addresses that a folder or a page lists. @param {IndexClient} client */
async function linksAt(client) {
  const { index } = client;
  let page;
  if (index.protocol === 'file:') {
    const path = fileURLToPath(index);
    if (!existsSync(path)) return [];
    const file = (await stat(path)).isDirectory() ? join(path, 'index.html') : path;
    if (!existsSync(file)) return (await readdir(path)).map((name) => pathToFileURL(join(path, name)));
    page = { base: pathToFileURL(file), html: await readFile(file, 'utf8') };
  } else {
    page = await client.persist('', async () => {
      const response = await client.request(index, {
        method: 'GET',
        timeout: SILENCE_MILLISECONDS,
        headers: { accept: 'text/html' },
      });
      if (response.statusCode === 200)
        return { base: new URL(response.url || index), html: await text(response) };
      response.destroy();
      throw new Error(`HTTP ${response.statusCode}`);
    });
  }
  return [...page.html.matchAll(/href=["']([^"']+)/gi)]
    .map(([, href]) => href.replaceAll('&amp;', '&').replace(/&#(43|x2b);/gi, '+'))
    .filter((href) => URL.canParse(href, page.base.href))
    .map((href) => new URL(href, page.base));
}

/** @param {number} pid */
function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === 'EPERM';
  }
}

/** This process's own file, with whatever one that has ended had got. @param {Wheel} wheel */
async function partialFile({ name, downloads }) {
  const own = join(downloads, `${name}.${process.pid}`);
  for (const entry of (await readdir(downloads)).filter((each) => each.startsWith(`${name}.`))) {
    if (!isRunning(Number(entry.slice(name.length + 1))))
      await rename(join(downloads, entry), own).catch(() => undefined);
  }
  return own;
}

/** @param {IndexClient} client @param {URL} url @param {Wheel} wheel */
async function fetched(client, url, wheel) {
  const { name, sha256 } = wheel;
  if (url.protocol === 'file:') {
    const hash = createHash('sha256');
    await pipeline(createReadStream(fileURLToPath(url)), hash);
    if (hash.digest('hex') !== sha256) throw new Error('the checksum is wrong');
    return { file: fileURLToPath(url), isOwn: false };
  }
  const file = await partialFile(wheel);
  let [bytes, said] = [0, 0];
  console.log(`acclimate set-up: Downloading ${name} from ${url.host}.`);
  await download(client, name, { url, etag: sha256 }, file, (more) => {
    if ((bytes += more) >= said + SAID_EVERY_BYTES)
      console.log(`acclimate set-up: ${Math.round((said = bytes) / 1e6)} MB`);
  });
  return { file, isOwn: true };
}

/** @param {Wheel} wheel */
async function find(wheel) {
  const reasons = [];
  for (const place of wheel.places) {
    if (!URL.canParse(place)) throw new Error("An index in pip's settings is no valid address.");
    const client = new IndexClient(new URL(place));
    try {
      const isWanted = (/** @type {URL} */ { pathname }) =>
        pathname.replace(/%2B/gi, '+').endsWith(`/${wheel.name}`);
      const url = (await linksAt(client)).find(isWanted);
      if (url) return await fetched(client, url, wheel);
      reasons.push(`${shown(client.index)}: not listed`);
    } catch (error) {
      reasons.push(`${shown(client.index)}: ${/** @type {Error} */ (error).message}`);
    }
  }
  throw new Error(reasons.join('; ') || "pip's settings name no index and no folder");
}

/** yauzl refuses a name that leads out of the folder. @param {string} file @param {string} folder @param {RegExp} wanted */
async function extract(file, folder, wanted) {
  /** @type {yauzl.ZipFile} */
  const zip = await promisify(
    /** @type {(path: string, options: yauzl.Options, done: (error: Error | null, zip: yauzl.ZipFile) => void) => void} */ (
      yauzl.open
    ),
  )(file, { autoClose: false });
  /** @type {yauzl.Entry[]} */
  const entries = [];
  await new Promise((resolve, reject) =>
    zip
      .on('entry', (entry) => entries.push(entry))
      .on('end', resolve)
      .on('error', reject),
  );
  await mkdir(folder, { recursive: true });
  const left = entries.filter(({ fileName }) => wanted.test(fileName) && !fileName.endsWith('/')).values();
  const read = promisify(
    /** @type {(entry: yauzl.Entry, done: (error: Error | null, stream: import('node:stream').Readable) => void) => void} */ (
      zip.openReadStream.bind(zip)
    ),
  );
  const work = async () => {
    for (const entry of left) {
      const target = join(folder, entry.fileName);
      await mkdir(dirname(target), { recursive: true });
      const runs = ((entry.externalFileAttributes >>> 16) & 0o100) !== 0;
      await pipeline(await read(entry), createWriteStream(target, { mode: runs ? 0o755 : 0o644 }));
    }
  };
  await Promise.all([work(), work(), work(), work()]).finally(() => zip.close());
}

try {
  const {
    folder,
    wanted,
    file: named = '',
    wheel,
  } = /** @type {import('./wheels.js').Unpacking} */ (await json(process.stdin));
  const { file, isOwn } = wheel ? await find(wheel) : { file: named, isOwn: false };
  await extract(file, folder, new RegExp(wanted));
  if (isOwn) await rm(file);
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}
