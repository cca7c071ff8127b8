export interface Progress {
  /** More stages may be added in later releases. */
  stage: 'download' | 'read' | 'ask' | 'encode' | 'chart' | 'train' | 'check' | 'predict';
  /** Bytes for `download`, requests for `ask`, characters for `predict`, and tokens for the other stages. */
  done: number;
  /** Absent while it is unknown, as it is for a stream. */
  total?: number;
  secondsLeft?: number;
  /** The file being downloaded. */
  file?: string;
  /** Before the first request to a teacher's endpoint: about how many tokens all the prompts have. */
  tokens?: number;
  /** While training: the epoch, counted from 1, and the last step's loss. */
  epoch?: number;
  loss?: number;
}

/** How a caller follows and stops long work. */
export interface Control {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** A `resumed` amount was done by an earlier run, and says nothing of the pace. */
export type Advance = (
  amount: number,
  detail?: Pick<Progress, 'file' | 'epoch' | 'loss'> & { resumed?: boolean },
) => void;

/** Reports the start of a stage, and returns the function that reports each further amount of it. */
export function startStage({ onProgress }: Control, stage: Progress['stage'], total?: number): Advance {
  const started = performance.now();
  let [done, timed] = [0, 0];
  onProgress?.({ stage, done, total });
  return (amount, { resumed, ...detail } = {}) => {
    done += amount;
    if (!resumed) timed += amount;
    const seconds = (performance.now() - started) / 1000;
    const secondsLeft = total === undefined || timed === 0 ? undefined : (seconds * (total - done)) / timed;
    onProgress?.({ stage, done, total, secondsLeft, ...detail });
  };
}

/** A stage that starts with its first step, so that what comes before that is not taken for its pace. */
export function laterStage(...given: Parameters<typeof startStage>): Advance {
  let advance: Advance | undefined;
  return (amount, detail) => (advance ??= startStage(...given))(amount, detail);
}
