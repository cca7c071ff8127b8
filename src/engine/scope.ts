import { onAbort } from '../abort.js';
import { AcclimateError, type ErrorCode, messageOf, throwIfAborted } from '../errors.js';
import { loadAddon } from './addon.js';
import type { Arguments, Commands, CommandSettings, Handle, Maker, Result } from './commands.js';

export interface ScopeSettings extends CommandSettings {
  signal?: AbortSignal | undefined;
}

let tickets = 0;

async function call<Name extends keyof Commands>(
  name: Name,
  given: Arguments<Name>,
  { signal, ...job }: ScopeSettings,
): Promise<Result<Name>> {
  const addon = await loadAddon();
  throwIfAborted(signal);
  const ticket = tickets++;
  const stopListening = onAbort(signal, () => addon.cancel(ticket));
  try {
    const command = addon[name] as (given: Arguments<Name>, job: object) => Promise<Result<Name>>;
    return await command(given, { ...job, ticket });
  } catch (error) {
    throwIfAborted(signal);
    throw new AcclimateError((error as { code?: ErrorCode }).code ?? 'ENGINE_FAILED', messageOf(error));
  } finally {
    stopListening();
  }
}

/** Frees engine objects now, which the garbage collector, blind to their size, would do much later. */
export async function release(handles: Iterable<Handle>, trim = false): Promise<void> {
  const all = [...handles];
  const job = { urgent: true };
  await Promise.all(
    all.map((handle, index) => call('release', { handle, trim: trim && index === all.length - 1 }, job)),
  );
}

/** Calls to the engine that share settings and a signal. It owns the objects that they make. */
export class EngineScope {
  readonly #settings: ScopeSettings;
  readonly #owned = new Set<Handle>();

  private constructor(settings: ScopeSettings) {
    this.#settings = settings;
  }

  /** Whatever `work` makes and does not `keep` is freed when it ends. */
  static async run<T>(settings: ScopeSettings, work: (scope: EngineScope) => Promise<T>): Promise<T> {
    const scope = new EngineScope(settings);
    try {
      return await work(scope);
    } finally {
      await release(scope.#owned);
    }
  }

  /** A shorter life for some objects, under the same settings but for `changes`. */
  nested<T>(work: (scope: EngineScope) => Promise<T>, changes: ScopeSettings = {}): Promise<T> {
    return EngineScope.run({ ...this.#settings, ...changes }, work);
  }

  call<Name extends Exclude<keyof Commands, Maker>>(
    name: Name,
    given: Arguments<Name>,
  ): Promise<Result<Name>> {
    return call(name, given, this.#settings);
  }

  async make<Name extends Maker>(name: Name, given: Arguments<Name>): Promise<Result<Name>> {
    const handle = await call(name, given, this.#settings);
    this.#owned.add(handle);
    return handle;
  }

  /** Frees objects before the scope ends. */
  free(handles: readonly Handle[]): Promise<void> {
    return release(handles.filter((handle) => this.#owned.delete(handle)));
  }

  /** Takes over an object that another scope kept. */
  adopt<Adopted extends Handle>(handle: Adopted): Adopted {
    this.#owned.add(handle);
    return handle;
  }

  /** Hands an object over to the caller, who must release it. */
  keep<Kept extends Handle>(handle: Kept): Kept {
    this.#owned.delete(handle);
    return handle;
  }
}
