// From a teacher and the user's text to a student and its report.
import { type ModelState, weightsOf, withPrecision } from '../model/state.js';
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
import { chooseStudent } from './students.js';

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

function remedies({ tokens, settings }: Plan): string {
  const text = tokens < settings.tokens ? `more of your text (this has ${count(tokens)} tokens), ` : '';
  return `These help, in this order: ${text}--set tokens=${3 * settings.tokens}, more --layers, or a larger --student.`;
}

async function onTest({ workspace, source }: Run, teacher: ModelState, student: ModelState) {
  const { test, control } = workspace;
  if (!test) return {};
  const scored = async (state: ModelState) => {
    const total = (await test.corpusFor(state)).size.tokens * state.network.members.length;
    return test.score(state, { depth: 0, megabytes: 0 }, { advance: laterStage(control, 'check', total) });
  };
  return { test: await test.compare(await scored({ ...teacher, rules: source.rules }), await scored(student), control.signal) };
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
      stage: { name: 'taught', sequences: new Int32Array(), depth: 0, precision, training, journal, advance: () => undefined },
      warn: (message) => void warnings.push(message),
      decide: (message) => void decisions.push(message),
    };
    const examiner = await Examiner.open(teacher, plan.held, precision, control);
    const { student, chosen, curve } = await chooseStudent(run, donor, examiner, settings);
    const { agreement, ...cost } = chosen;
    const [agreesWell, evidence] = [agreement >= settings.agreement, examiner.evidence(teacher)];
    if (!agreesWell)
      run.warn(`The student agrees poorly with its teacher: ${points(agreement)}, where ${points(settings.agreement)} is wanted. ${remedies(plan)}`);
    if (evidence < TELLING)
      run.warn(`The agreement says little: it rests on ${counted(evidence, 'answer')} of the teacher's. Give more text.`);
    const teachers = await examiner.costOf(teacher);
    const report: DistillReport = {
      task: source.task.name,
      teacher: { name: teacher.spec.source.name, ...teachers },
      student: { name: donor.spec.source.name, ...cost },
      ...{ agreement, agreesWell, speedUp: cost.tokensPerSecond / teachers.tokensPerSecond, precision, curve },
      corpus: { tokens: plan.tokens, trainedTokens: corpus.size.tokens, heldTokens: examiner.tokens },
      ...(await onTest(run, teacher, withPrecision(student, precision))),
      ...{ seed, decisions, warnings, seconds: { total: 0 } },
    };
    const held = await Corpus.read({ ...corpus.resources, scope }, plan.held, student.reader);
    const outputs = [await held.encode(scope, weightsOf(student), precision)];
    const profile = await profileOf(scope, held, { state: student, outputs });
    const scheme = await scope.make('createScheme', student.scheme.tables);
    const state: ModelState = {
      ...student,
      reader: { ...student.reader, tokenizer: student.reader.tokenizer.share() },
      network: { ...student.network, members: [{ model: scope.keep(weightsOf(student)), group: 0 }], scheme: scope.keep(scheme) },
      origin: { source: teacher.spec.source, method: 'distill', settings: { ...settings, layers: cost.layers }, seed, profile },
    };
    return { state, report };
  });
}
