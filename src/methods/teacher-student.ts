// BLCUFIGHT's time system (Wang et al. 2021), section 2.2. A teacher, which is the student as it was at the
// start of each period, gives soft labels. The student fits the confident ones, and a moving average of itself:
//   loss = CE(soft labels, over the units with max s > ε) + w(t) · CE(mean teacher, over all units)
import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import { TASK_NAMES } from '../text/document.js';
import { BOUNDS } from '../training/bounds.js';
import { fit } from '../training/fit.js';
import { driftJudge } from '../training/judges.js';
import type { Step } from '../training/objective.js';
import type { Method } from '../training/run.js';
import { FIT_DEFAULTS, type FitSettings, fitShape, share } from '../training/settings.js';
import { meanTeacherTerm, shareTaught, softLabelTerm } from './terms.js';

export interface TeacherStudentSettings extends FitSettings {
  /** What the teacher gives. With `none`, the mean teacher is alone. */
  labels: 'soft' | 'hard' | 'none';
  /** s ∝ p² / f, where f is the class's summed probability over the data (BOND). */
  sharpen: boolean;
  /** ε */
  threshold: number;
  /** In epochs, how long a teacher stays. */
  teacherPeriod: number;
  meanTeacher: boolean;
  /** α, the share of the mean teacher's weights that stays at each step. */
  smoothing: number;
  /** The level at which w(t) stays. */
  meanTeacherWeight: number;
  /** The share of the run over which w(t) rises. */
  rampUp: number;
}

const schema = z
  .strictObject({
    labels: z.enum(['soft', 'hard', 'none']),
    sharpen: z.boolean(),
    threshold: share,
    teacherPeriod: z.number().positive(),
    meanTeacher: z.boolean(),
    smoothing: share,
    meanTeacherWeight: z.number().min(0),
    rampUp: share,
    ...fitShape,
  })
  .refine(
    ({ labels, meanTeacher }) => labels !== 'none' || meanTeacher,
    'with labels "none", meanTeacher must be on',
  );

/** Tarvainen and Valpola's ramp, exp(−5 (1 − x)²), which stays at 1 from x = 1. */
function ramp({ index, count }: Step, rampUp: number): number {
  return index >= rampUp * count ? 1 : Math.exp(-5 * (1 - index / (rampUp * count)) ** 2);
}

export const teacherStudent: Method<TeacherStudentSettings> = {
  name: 'teacher-student',
  tasks: TASK_NAMES,
  schema,
  defaults: {
    ...{ labels: 'soft', sharpen: true, threshold: 0.9, teacherPeriod: 1 },
    ...{ meanTeacher: true, smoothing: 0.99, meanTeacherWeight: 1, rampUp: 0.3 },
    ...{ epochs: 5, learningRate: 2e-5, batchSize: 16, ...FIT_DEFAULTS, adamEpsilon: 1e-6 },
  },
  paper: { guard: false, frozenLayers: 0, freezeEmbeddings: false, ensemble: true },
  ensemble: [32, 42].flatMap((seed, group) =>
    [2e-5, 2.5e-5, 3e-5].map((learningRate) => ({ seed, group, learningRate })),
  ),
  shared: [],

  async fit(run, settings) {
    const { sharpen, threshold } = settings;
    const mean = settings.meanTeacher ? await meanTeacherTerm(run, settings.smoothing) : undefined;
    let taught: Awaited<ReturnType<typeof softLabelTerm>> | undefined;
    let taughtShare: number | undefined;

    async function replaceTeacher(step: Step): Promise<void> {
      if (taught) await run.scope.free([taught.labels]);
      taught = await softLabelTerm(run, await step.outputs(), {
        sharpen,
        threshold,
        hard: settings.labels === 'hard',
      });
      taughtShare ??= await shareTaught(run, taught);
      if (taughtShare > 0) return;
      const message = `The source is nowhere more confident than the threshold, ${threshold}, so it has nothing to teach. Lower the setting "threshold".`;
      throw new AcclimateError('NOTHING_TO_LEARN', message);
    }

    const fitted = await fit(run, settings, {
      judge: driftJudge(run, BOUNDS.loose),
      async terms(step) {
        if (settings.labels !== 'none' && step.starts(settings.teacherPeriod)) await replaceTeacher(step);
        const weight = settings.meanTeacherWeight * ramp(step, settings.rampUp);
        return [taught, mean && { ...mean, weight }].filter((term) => term !== undefined);
      },
    });
    return { ...fitted, diagnostics: taughtShare === undefined ? {} : { taughtShare } };
  },
};
