// The model behind a server, which a reload replaces between requests.
import { basename, isAbsolute } from 'node:path';
import { load } from '../api/load.js';
import { AcclimateError } from '../errors.js';
import { withAnyModel } from '../model/lend.js';
import type { Model } from '../model/model.js';
import type { LoadOptions } from '../model/options.js';
import type { Answered, Input } from '../text/document.js';
import { hashOf, hashPhrases } from '../training/hash.js';
import { identifyPredictor } from '../training/resume/identity.js';
import { inTurns } from '../turns.js';
import { Drift } from './drift.js';

async function open(name: string, options: LoadOptions) {
  const model = await load(name, options);
  try {
    return await withAnyModel(model, {}, async (state) => {
      const { spec, task, reader, rules, names } = state;
      const { contents, settings } = await identifyPredictor(name, state);
      const identity = {
        name: isAbsolute(name) ? basename(name) : name,
        revision: spec.source.revision,
        /** It changes with anything that changes a prediction. */
        version: hashOf([contents, settings, hashPhrases(rules?.list)]).slice(0, 12),
        task: task.name,
        labels: names,
        runtime: 'runtime' in state ? 'onnx' : 'engine',
      };
      // The first prediction prepares the weights.
      await model.predict({ text: 'a', ...(!reader.units && { target: { start: 0, end: 1 } }) });
      const drift = new Drift(names, reader.units !== undefined, rules ? undefined : spec.manifest?.profile);
      return { model, identity, drift, isBroken: false };
    });
  } catch (error) {
    await model.dispose();
    throw error;
  }
}

type Loaded = Awaited<ReturnType<typeof open>>;

export class Served {
  readonly #inTurn = inTurns();
  /** One that has not begun serves all who ask meanwhile. */
  #waiting: Promise<void> | undefined;

  private constructor(
    private readonly name: string,
    private readonly options: LoadOptions,
    public current: Loaded,
  ) {}

  static async open(name: string, options: LoadOptions): Promise<Served> {
    return new Served(name, { ...options, onProgress: undefined }, await open(name, options));
  }

  /** A `minScore` would pass for drift, so such a call is not counted. */
  async predict(inputs: Input[], options: { signal: AbortSignal; minScore?: number | undefined }) {
    const { current } = this;
    const model = current.model as Pick<Model & { kind: 'classifier' }, 'predict'>;
    try {
      const predictions: Answered['prediction'][] = await model.predict(inputs, options);
      const lengths = inputs.map((input) => (typeof input === 'string' ? input : input.text).length);
      if (!options.minScore) current.drift.add(lengths, predictions);
      current.isBroken = false;
      return predictions;
    } catch (error) {
      current.isBroken ||= error instanceof AcclimateError && error.code === 'ENGINE_FAILED';
      throw error;
    }
  }

  /** The old model answers until the new one is ready, and stays if that fails to load. */
  reload(): Promise<void> {
    return (this.#waiting ??= this.#inTurn(async () => {
      this.#waiting = undefined;
      const old = this.current;
      this.current = await open(this.name, this.options);
      await old.model.dispose();
    }));
  }

  close(): Promise<void> {
    return this.#inTurn(() => this.current.model.dispose());
  }
}
