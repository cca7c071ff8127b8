import { AcclimateError } from '../errors.js';
import { type AnyState, freeState } from './state.js';

/** A model that is dropped without dispose() still has a thread to end. */
const dropped = new FinalizationRegistry((state: AnyState) => {
  freeState(state).catch(() => undefined);
});

/** Lends a model's state to calls, and frees it once it is disposed of and the last of them has ended. */
export class Lease {
  readonly #state: AnyState;
  #borrowers = 0;
  #disposed = false;

  constructor(state: AnyState) {
    this.#state = state;
    dropped.register(this, state, this);
  }

  /** Each borrower calls `giveBack` once. */
  borrow(): AnyState {
    if (this.#disposed)
      throw new AcclimateError('MODEL_DISPOSED', 'This model was disposed of. Load it again.');
    this.#borrowers++;
    return this.#state;
  }

  async giveBack(): Promise<void> {
    if (--this.#borrowers > 0 || !this.#disposed) return;
    dropped.unregister(this);
    await freeState(this.#state);
  }

  async use<T>(work: (state: AnyState) => Promise<T>): Promise<T> {
    const state = this.borrow();
    try {
      return await work(state);
    } finally {
      await this.giveBack();
    }
  }

  async dispose(): Promise<void> {
    if (this.#disposed) return;
    this.borrow();
    this.#disposed = true;
    await this.giveBack();
  }
}
