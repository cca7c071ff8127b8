// What chooses among a run's epochs: a dev set if there is one, and else a signal that needs no labels.
import type { Handle } from '../engine/index.js';
import { weightsOf, withWeights } from '../model/state.js';
import { shiftFrom } from '../workspace/census.js';
import type { Outputs } from '../workspace/corpus.js';
import type { Bounds } from './bounds.js';
import type { EpochReport } from './report.js';
import type { Run } from './run.js';

export interface Contender {
  model: Handle<'model'>;
  temperature: number;
  /** On the corpus. */
  outputs: () => Promise<Outputs>;
}

/** The epoch of highest merit is kept, and the latest of equals. A fault ends the run. */
export interface Verdict extends Pick<EpochReport, 'devF1' | 'signal'> {
  merit: number;
  fault?: string | undefined;
}

export interface Judge {
  /** Completes "No epoch …". */
  failure: string;
  /** It only compares the last epoch with the start. */
  onlyLast?: boolean;
  weigh: (candidate: Contender) => Promise<Verdict>;
}

/** @internal */
export function devJudge({ workspace, source, stage: { depth } }: Run, megabytes: number): Judge | undefined {
  const { dev } = workspace;
  return (
    dev && {
      failure: 'did as well on the dev set as the model that it started from',
      async weigh({ model, temperature }) {
        const how = { lasting: model === weightsOf(workspace.source), tuning: true };
        const { f1 } = (await dev.score(withWeights(source, model, temperature), { depth, megabytes }, how))
          .metrics;
        return { merit: f1, devF1: f1 };
      },
    }
  );
}

/** Passes every epoch until the student's predictions drift from the source's. @internal */
export function driftJudge({ scope, source, corpus, workspace }: Run, bounds: Bounds): Judge {
  return {
    failure: "stayed close to the source's predictions",
    async weigh({ model, temperature, outputs }) {
      const student = { state: withWeights(source, model, temperature), outputs: [await outputs()] };
      const { ratio, retained } = await shiftFrom(scope, corpus, await workspace.sourceCensus(), student);
      const drifted = ratio !== null && (ratio < bounds.ratio[0] || ratio > bounds.ratio[1]);
      const fault = drifted
        ? `the count of predictions was ${ratio.toFixed(2)} times the source's`
        : retained < bounds.retained
          ? `only ${(100 * retained).toFixed(0)}% of the source's surer predictions were left`
          : undefined;
      return { merit: 0, signal: retained, fault };
    },
  };
}
