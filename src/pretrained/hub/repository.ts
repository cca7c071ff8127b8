import { AcclimateError, throwIfAborted } from '../../errors.js';
import { type Control, startStage } from '../../progress.js';
import type { ModelFiles } from '../files.js';
import { CRF_FILE } from '../manifest.js';
import { RepositoryCache } from './cache.js';
import { download } from '../../web/download.js';
import { HubClient } from './client.js';
import { type Lookup, lookUp } from './lookup.js';
import { type HubSettings, hubSettings } from './settings.js';

/** Every model has one of these. */
const CONFIGS = ['config.json', 'adapter_config.json'];
/** The longest that a cached model waits to hear of a newer commit, in milliseconds. */
const QUICK_TIMEOUT = 3000;

const isCommit = (revision: string) => /^[0-9a-f]{40}$/.test(revision);

class Repository {
  private readonly cache: RepositoryCache;
  private readonly client: HubClient;

  constructor(
    private readonly name: string,
    private readonly revision: string,
    private readonly settings: HubSettings,
    private readonly control: Control,
  ) {
    this.cache = new RepositoryCache(settings, name);
    this.client = new HubClient(settings, control.signal);
  }

  async open(): Promise<ModelFiles> {
    const cached = await this.cache.commitOf(this.revision);
    if (this.settings.offline) {
      if (cached) return this.filesAt(cached, { online: false });
      throw this.notFound(
        'There is no such folder, and no such model in the cache. Unset HF_HUB_OFFLINE to download it.',
      );
    }
    if (!cached) {
      const commit = await this.currentCommit();
      await this.cache.noteCommit(this.revision, commit);
      return this.filesAt(commit, { online: true });
    }
    if (isCommit(this.revision)) return this.filesAt(cached, { online: !(await this.mustDoAlone(cached)) });
    const commit = (await this.quickLookUp(cached))?.commit;
    if (commit === undefined && (await this.hasWeights(cached)))
      return this.filesAt(cached, { online: false });
    const files = this.filesAt(commit ?? (await this.currentCommit()), { online: true });
    const latest = files.source.revision;
    // The ref moves last, so that a failed update leaves the old version usable.
    return latest === cached ? files : { ...files, keep: () => this.cache.noteCommit(this.revision, latest) };
  }

  private filesAt(
    commit: string,
    { online }: { online: boolean },
  ): ModelFiles & { source: { revision: string } } {
    return {
      place: online ? this.name : `${this.name} (the cached copy; the hub was not reached)`,
      source: { name: this.name, revision: commit },
      find: async (file) => {
        const cached = await this.cache.file(commit, file);
        if (cached || !online || (await this.cache.isKnownAbsent(commit, file))) return cached;
        return this.fetch(commit, file);
      },
      mayHave: async (file) => !online && !(await this.cache.isKnownAbsent(commit, file)),
    };
  }

  /** Without them the cache is no fallback, and the hub deserves more patience. */
  private async hasWeights(commit: string): Promise<boolean> {
    return (await this.cache.list(commit)).some((file) => /model.*\.(safetensors|bin)$/.test(file));
  }

  /** A cache that Python or a mirror filled does not say which files a commit lacks, so the hub would be asked. */
  private async mustDoAlone(commit: string): Promise<boolean> {
    const isKnown = async (file: string) =>
      (await this.cache.file(commit, file)) ?? this.cache.isKnownAbsent(commit, file);
    if ((await isKnown(CRF_FILE)) && (await isKnown(CONFIGS[1]))) return false;
    return (await this.hasWeights(commit)) && !(await this.quickLookUp(commit));
  }

  /** One attempt; undefined if the hub gives no answer. */
  private async quickLookUp(cached: string): Promise<Lookup | undefined> {
    const file = (await this.cache.file(cached, CONFIGS[1])) ? CONFIGS[1] : CONFIGS[0];
    const timeout = Math.min(this.settings.lookupTimeout, QUICK_TIMEOUT);
    const url = this.url(this.revision, file);
    const found = await lookUp(this.client, url, timeout, { commitOnly: true }).catch(() => undefined);
    throwIfAborted(this.control.signal);
    return found;
  }

  private async currentCommit(): Promise<string> {
    for (const file of CONFIGS) {
      const { status, commit } = await this.lookUp(this.revision, file);
      if (commit) return commit;
      if (status === 200) throw this.client.failed(this.name, 'the answer has no x-repo-commit header');
    }
    throw this.absent(404);
  }

  private async fetch(commit: string, file: string): Promise<string | undefined> {
    // Some mirrors know only branches, so the commit is named only once the branch has moved on.
    let remote = await this.lookUp(this.revision, file);
    if ((remote.commit ?? commit) !== commit) remote = await this.lookUp(commit, file);
    if (remote.status === 404) {
      // Python trusts the note for good, and a 404 with no code may be a proxy's.
      if (remote.errorCode === 'EntryNotFound' && remote.commit === commit)
        await this.cache.noteAbsent(commit, file);
      return undefined;
    }
    return this.cache.add(commit, file, remote, (target) => {
      const advance = startStage(this.control, 'download', remote.size);
      return download(this.client, `${this.name}/${file}`, remote, target, (bytes) =>
        advance(bytes, { file }),
      );
    });
  }

  /** The answer's status is 200 or 404. */
  private async lookUp(revision: string, file: string): Promise<Lookup> {
    const url = this.url(revision, file);
    const found = await this.client.persist(this.name, () =>
      lookUp(this.client, url, this.settings.lookupTimeout),
    );
    const { status, errorCode = '', errorMessage = '' } = found;
    const { token, endpoint } = this.settings;
    const isTokenRefused = errorCode === '' || /invalid credentials|expired/i.test(errorMessage);
    if (token && status === 401 && isTokenRefused) {
      throw this.notFound(
        'The hub refused your token, which has expired or is wrong. Put a new one in HF_TOKEN or the token ' +
          'file. For a public model, HF_HUB_DISABLE_IMPLICIT_TOKEN=1 sends none.',
      );
    }
    if (errorCode === 'GatedRepo') {
      const step = token ? 'with the account of your token' : 'and set HF_TOKEN to a token of that account';
      throw this.notFound(`The model is gated. Ask for access at ${endpoint.origin}/${this.name} ${step}.`);
    }
    if (/^(Repo|Revision)NotFound$/.test(errorCode) || status === 401 || status === 403)
      throw this.absent(status);
    if (status === 200 || status === 404) return found;
    throw this.client.failed(this.name, `HTTP ${status}`);
  }

  private url(revision: string, file: string): URL {
    return new URL(`${this.name}/resolve/${encodeURIComponent(revision)}/${file}`, this.settings.endpoint);
  }

  private absent(status: number): AcclimateError {
    const model = this.revision === 'main' ? 'such model' : `such model at revision "${this.revision}"`;
    return this.notFound(
      `There is no such folder, and ${this.settings.endpoint.origin} offers no ${model} (HTTP ${status}). ` +
        'Check the name; for a private or gated model, set HF_TOKEN.',
    );
  }

  private notFound(message: string): AcclimateError {
    return new AcclimateError('MODEL_NOT_FOUND', message, { file: this.name });
  }
}

/** A model on the hub, fixed at one commit. Its files are downloaded into the cache as they are asked for. */
export async function hubFiles(
  name: string,
  { revision = 'main', ...control }: { revision?: string | undefined } & Control,
): Promise<ModelFiles> {
  // The revision names a file under refs/.
  if (!revision.split('/').every((part) => /^[\w+@-][\w.+@-]*$/.test(part))) {
    throw new AcclimateError(
      'OPTION_INVALID',
      'Wrong option "revision": expected a branch, a tag or a commit.',
    );
  }
  return new Repository(name, revision, await hubSettings(), control).open();
}
