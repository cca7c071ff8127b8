import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { AcclimateError } from '../../errors.js';
import { variable } from '../../web/proxy.js';

/** From the variables that huggingface_hub reads. */
export interface HubSettings {
  endpoint: URL;
  cache: string;
  token: string | undefined;
  offline: boolean;
  /** Whether the cache may hold symbolic links. */
  links: boolean;
  /** How long the server may stay silent, in milliseconds. */
  lookupTimeout: number;
  stallTimeout: number;
}

const isOn = (name: string) => /^(1|on|yes|true)$/i.test(variable(name) ?? '');

function path(name: string): string | undefined {
  const value = variable(name);
  return value && resolve(value.replace(/^~(?=$|[/\\])/, homedir));
}

function milliseconds(name: string, fallbackSeconds: number): number {
  const seconds = Number(variable(name));
  // A longer timer would overflow, and fire at once.
  return Math.min(1000 * (seconds > 0 ? seconds : fallbackSeconds), 2 ** 31 - 1);
}

function endpoint(): URL {
  const address = `${(variable('HF_ENDPOINT') ?? 'https://huggingface.co').replace(/\/+$/, '')}/`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new AcclimateError(
    'OPTION_INVALID',
    'Wrong HF_ENDPOINT: expected an address that starts with https:// or http://.',
  );
}

async function token(home: string): Promise<string | undefined> {
  if (isOn('HF_HUB_DISABLE_IMPLICIT_TOKEN')) return undefined;
  const given = variable('HF_TOKEN') ?? variable('HUGGING_FACE_HUB_TOKEN');
  const found =
    given ?? (await readFile(path('HF_TOKEN_PATH') ?? join(home, 'token'), 'utf8').catch(() => '')).trim();
  if (/^[!-~]*$/.test(found)) return found || undefined;
  throw new AcclimateError(
    'OPTION_INVALID',
    'Wrong HF_TOKEN or token file: expected one word of ASCII characters.',
  );
}

export async function hubSettings(): Promise<HubSettings> {
  const home = path('HF_HOME') ?? join(path('XDG_CACHE_HOME') ?? join(homedir(), '.cache'), 'huggingface');
  return {
    endpoint: endpoint(),
    cache: path('HF_HUB_CACHE') ?? path('HUGGINGFACE_HUB_CACHE') ?? join(home, 'hub'),
    token: await token(home),
    offline: isOn('HF_HUB_OFFLINE') || isOn('TRANSFORMERS_OFFLINE'),
    links: !isOn('HF_HUB_DISABLE_SYMLINKS'),
    lookupTimeout: milliseconds('HF_HUB_ETAG_TIMEOUT', 10),
    stallTimeout: milliseconds('HF_HUB_DOWNLOAD_TIMEOUT', 30),
  };
}
