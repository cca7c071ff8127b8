// From a teacher and the user's text to a student and its report.
import { type ModelState, weightsOf, withPrecision } from '../model/state.js';
import { argmax } from '../numbers.js';
import { laterStage } from '../progress.js';
import { count, counted, points } from '../text/display.js';
import type { Document } from '../text/document.js';
import { quickestFor } from '../training/precisions.js';
import type { Journal } from '../training/resume/journal.js';
import type { Run } from '../training/run.js';
import { profileOf } from '../workspace/census.js';
import { Corpus } from '../workspace/corpus.js';
import type { Workspace } from '../workspace/workspace.js';
import type { Donor } from './donor.js';
import { Examiner } from './examiner.js';
import type { DistillReport } from './report.js';
import type { DistillSettings } from './settings.js';
import { trainStudents } from './students.js';

export interface Plan {
  /** As the user has it. The workspace's source reads no more tokens at a time than a student can. */
  teacher: ModelState;
  donor: Donor;
  held: Document[];
  /** Of all the data. */
  tokens: number;
  settings: DistillSettings;
  seed: number;
}

/** With fewer answers than this, the agreement may be off by ten points. */
const TELLING = 30;

/** A little text has only so many variants, and a higher `tokens` then changes nothing. */
function remedies({ tokens, settings }: Plan, trainedTokens: number): string {
  const text = tokens < settings.tokens ? `more of your text (this has ${count(tokens)} tokens), ` : '';
  const longer = trainedTokens > settings.tokens / 2 ? `--set tokens=${3 * settings.tokens}, ` : '';
  return `These help, in this order: ${text}${longer}or a larger --student.`;
}

/** Of each student, once one has been chosen. */
async function onTest({ workspace, source }: Run, teacher: ModelState, students: ModelState[], kept: number) {
  const { test, control } = workspace;
  if (!test) return undefined;
  const scored = [];
  for (const state of [{ ...teacher, rules: source.rules }, ...students]) {
    const total = (await test.corpusFor(state)).size.tokens * state.network.members.length;
    scored.push(
      await test.score(state, { depth: 0, megabytes: 0 }, { advance: laterStage(control, 'check', total) }),
    );
  }
  const [before, ...after] = scored;
  return {
    f1s: after.map(({ metrics }) => metrics.f1),
    comparison: await test.compare(before, after[kept], control.signal),
  };
}

export async function distil(workspace: Workspace, journal: Journal | undefined, plan: Plan) {
  const { source, corpus, control } = workspace;
  const { teacher, donor, settings, seed } = plan;
  const [warnings, decisions]: string[][] = [[], []];
  const { passes: precision, training } = await quickestFor(source);
  await workspace.freeze({ depth: 0, megabytes: 0, precision }, { precision, keeper: journal });
  return corpus.resources.scope.nested(async (scope) => {
    const run: Run = {
      ...{ workspace, scope, source, corpus, seed, sourceOutputs: workspace.sourceOutputs },
      stage: {
        name: 'taught',
        sequences: new Int32Array(),
        depth: 0,
        precision,
        training,
        journal,
        advance: () => undefined,
      },
      warn: (message) => void warnings.push(message),
      decide: (message) => void decisions.push(message),
    };
    const examiner = await Examiner.open(teacher, plan.held, precision, control);
    const students = await trainStudents(run, donor, examiner, settings);
    const evidence = examiner.evidence(teacher);
    // Only the last can have agreed well enough, and it is then the best.
    const kept = argmax(students.map(({ candidate }) => candidate.agreement));
    const {
      state: student,
      candidate: { agreement, ...cost },
    } = students[kept];
    const agreesWell = agreement >= settings.agreement;
    if (settings.layers === null)
      run.decide(
        agreesWell
          ? `The smallest student that agrees at ${points(settings.agreement)} has ${counted(cost.layers, 'layer')}.`
          : `No student agrees at ${points(settings.agreement)}, and the best has ${counted(cost.layers, 'layer')}.`,
      );
    if (!agreesWell)
      run.warn(
        `The student agrees poorly with its teacher: ${points(agreement)}, where ${points(settings.agreement)} is wanted. ${remedies(plan, corpus.size.tokens)}`,
      );
    if (evidence < TELLING)
      run.warn(
        `The agreement says little: it rests on ${counted(evidence, 'answer')} of the teacher's. Give more text.`,
      );
    const teachers = await examiner.costOf(teacher);
    const tested = await onTest(
      run,
      teacher,
      students.map(({ state }) => withPrecision(state, precision)),
      kept,
    );
    const report: DistillReport = {
      task: source.task.name,
      teacher: { name: teacher.spec.source.name, ...teachers },
      student: { name: donor.spec.source.name, ...cost },
      ...{ agreement, agreesWell, speedUp: cost.tokensPerSecond / teachers.tokensPerSecond, precision },
      curve: students.map(({ candidate }, index) => ({
        ...candidate,
        ...(tested && { testF1: tested.f1s[index] }),
      })),
      corpus: { tokens: plan.tokens, trainedTokens: corpus.size.tokens, heldTokens: examiner.tokens },
      ...(tested && { test: tested.comparison }),
      ...{ seed, decisions, warnings, seconds: { total: 0 } },
    };
    const held = await Corpus.read({ ...corpus.resources, scope }, plan.held, student.reader);
    const outputs = [await held.encode(scope, weightsOf(student), precision)];
    const profile = await profileOf(scope, held, { state: student, outputs });
    const scheme = await scope.make('createScheme', student.scheme.tables);
    const state: ModelState = {
      ...student,
      reader: { ...student.reader, tokenizer: student.reader.tokenizer.share() },
      network: {
        ...student.network,
        members: [{ model: scope.keep(weightsOf(student)), group: 0 }],
        scheme: scope.keep(scheme),
      },
      origin: {
        source: teacher.spec.source,
        method: 'distill',
        settings: { ...settings, layers: cost.layers },
        seed,
        profile,
      },
    };
    return { state, report };
  });
}
