// Trains students on the teacher's answers, from the smallest up, until one agrees with it well enough.
import type { Term } from '../engine/index.js';
import type { Architecture } from '../families/index.js';
import { labelTerm } from '../methods/terms.js';
import { type ModelState, weightsOf, withWeights } from '../model/state.js';
import { laterStage, startStage } from '../progress.js';
import type { Document } from '../text/document.js';
import { hasLabels } from '../text/labels.js';
import { fit } from '../training/fit.js';
import type { Run } from '../training/run.js';
import { type FitSettings, frozenDepth } from '../training/settings.js';
import { passesOf } from '../workspace/batches.js';
import type { Outputs } from '../workspace/corpus.js';
import { predictionsOn } from '../workspace/predictions.js';
import { type Donor, studentOf } from './donor.js';
import type { Examiner } from './examiner.js';
import type { Candidate } from './report.js';
import { type DistillSettings, fitSettings } from './settings.js';

/** Softens both sides' scores, so that the teacher's second choices count too (Hinton et al. 2015). */
const TEMPERATURE = 4;
/** The weight of the teacher's answers, beside its scores. */
const ANSWERS = 0.5;
/** In layers. */
const SIZES = [2, 3, 6];

/** To each member's scores, and to the answers that they come to together. Gold takes the teacher's place. */
async function termsOf(run: Run): Promise<Term[]> {
  const { scope, corpus, source: teacher, stage, workspace } = run;
  const [, ...others] = teacher.network.members;
  const outputs: Outputs[] = [await run.sourceOutputs()];
  for (const { model } of others)
    outputs.push(
      await corpus.encode(
        scope,
        model,
        stage.precision,
        startStage(workspace.control, 'encode', corpus.size.tokens),
      ),
    );
  const rows = await predictionsOn(scope, corpus, { state: teacher, outputs });
  const answers = new Map(rows.map(({ document, prediction }) => [document, prediction]));
  const taught = new Set([...answers.keys()].filter((document) => !hasLabels(document)));
  const hard = await labelTerm(run, (document: Document) =>
    taught.has(document) ? answers.get(document) : document,
  );
  // A chart's loss is a sum over its units, and that of soft labels is their mean.
  const terms: Term[] = [{ ...hard, weight: (ANSWERS * corpus.lengths.count) / corpus.size.units }];
  const sequences = Int32Array.from(corpus.sequencesOf(taught));
  const teaching = {
    sequences,
    temperature: TEMPERATURE * teacher.network.temperature,
    sharpen: false,
    hard: false,
    threshold: 0,
  };
  for (const own of outputs) {
    const labels = await scope.make('createSoftLabels', { ...teaching, outputs: own });
    terms.push({ labels, weight: TEMPERATURE ** 2 / outputs.length });
  }
  return terms;
}

async function trained(
  run: Run,
  student: ModelState,
  settings: FitSettings,
  terms: Term[],
): Promise<ModelState> {
  const { sequences, tokens } = run.corpus.select(null);
  const advance = laterStage(
    run.workspace.control,
    'train',
    tokens * settings.epochs * passesOf({ ...settings, sequences }),
  );
  const depth = frozenDepth(settings, student.spec.architecture.layers);
  const own = { ...run, source: student, stage: { ...run.stage, sequences, depth, advance } };
  const { model, temperature } = await fit(own, settings, { terms: () => terms });
  await run.scope.free([weightsOf(student)]);
  return { ...student, network: withWeights(student, model, temperature).network };
}

type Shape = Pick<Architecture, 'layers' | 'hidden'>;

/** None does more than half of the teacher's work, which grows with the layers and the square of the width. */
export function sizesOf(teacher: Shape, donor: Shape): number[] {
  const half = Math.floor((teacher.layers * (teacher.hidden / donor.hidden) ** 2) / 2);
  return [...new Set(SIZES.map((size) => Math.max(1, Math.min(size, half, donor.layers))))];
}

/** `run.source` is the teacher. The run's scope owns the students' weights. */
export async function trainStudents(run: Run, donor: Donor, examiner: Examiner, settings: DistillSettings) {
  const { scope, source: teacher, seed } = run;
  const terms = await termsOf(run);
  const fitting = fitSettings(settings, donor.spec.architecture.hidden);
  const students: { state: ModelState; candidate: Candidate }[] = [];
  for (const layers of settings.layers
    ? [settings.layers]
    : sizesOf(teacher.spec.architecture, donor.spec.architecture)) {
    const state = await trained(
      run,
      await studentOf(scope, teacher, donor, { layers, seed }),
      fitting,
      terms,
    );
    const candidate = await examiner.examine(state);
    students.push({ state, candidate });
    if (candidate.agreement >= settings.agreement) break;
  }
  return students;
}
