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

/** No time left is given before so much of a stage has been timed: in seconds, or as a share of it. */
const ENOUGH = { seconds: 1, share: 0.1 };

/**
 * The pace is that of the later part of the time so far, since a download speeds up and a cache fills. Unless the
 * work `hasBegun`, it is timed from the first amount on.
 */
function advancing(
  { onProgress }: Control,
  stage: Progress['stage'],
  total: number | undefined,
  hasBegun: boolean,
): Advance {
  let done = 0;
  const mark = () => ({ time: performance.now() / 1000, done });
  /** Each is twice as far from the first as the one before. */
  let marks = hasBegun ? [mark()] : [];
  onProgress?.({ stage, done, total });

  function secondsLeft(whole: number): number | undefined {
    const now = mark();
    const [first = now, latest = now] = [marks.at(0), marks.at(-1)];
    const timed = now.time - first.time;
    if (marks.length === 0 || timed >= Math.max(ENOUGH.seconds, 2 * (latest.time - first.time)))
      marks.push(now);
    const from = marks.at(-3) ?? first;
    const isKnown =
      done > from.done && (timed >= ENOUGH.seconds || done - first.done >= ENOUGH.share * whole);
    if (done >= whole) return 0;
    return isKnown ? ((now.time - from.time) * (whole - done)) / (done - from.done) : undefined;
  }

  return (amount, { resumed, ...detail } = {}) => {
    done += amount;
    if (resumed) marks = [];
    onProgress?.({ stage, done, total, secondsLeft: total && secondsLeft(total), ...detail });
  };
}

/** Reports the start of a stage, and returns the function that reports each further amount of it. */
export function startStage(control: Control, stage: Progress['stage'], total?: number): Advance {
  // A download's first bytes mostly wait for the connection.
  return advancing(control, stage, total, stage !== 'download');
}

/** A stage that starts with its first step, so that what comes before that is not taken for its pace. */
export function laterStage(control: Control, stage: Progress['stage'], total?: number): Advance {
  let advance: Advance | undefined;
  return (amount, detail) => (advance ??= advancing(control, stage, total, false))(amount, detail);
}
