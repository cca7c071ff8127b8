import { AcclimateError } from '../../errors.js';
import { Client } from '../../web/client.js';
import { proxyFor } from '../../web/proxy.js';
import type { HubSettings } from './settings.js';

export class HubClient extends Client {
  constructor(
    readonly settings: HubSettings,
    signal: AbortSignal | undefined,
  ) {
    super(settings.stallTimeout, signal);
  }

  protected authorization(url: URL): string | undefined {
    const { token, endpoint } = this.settings;
    return token && url.origin === endpoint.origin ? `Bearer ${token}` : undefined;
  }

  failed(file: string, reason: string): AcclimateError {
    const { endpoint } = this.settings;
    const proxy = proxyFor(endpoint);
    const way = proxy ? ` through the proxy in ${proxy.name}` : '';
    const remedy =
      reason === 'HTTP 429'
        ? 'The hub limits requests: wait a few minutes, set HF_TOKEN for a higher limit'
        : `Check the ${proxy ? 'proxy' : 'connection'} and try again, set HF_ENDPOINT to a mirror`;
    const message = `Could not download from ${endpoint.origin}${way} (${reason}). ${remedy}, or give a folder.`;
    return new AcclimateError('DOWNLOAD_FAILED', message, { file });
  }
}
