// Whole runs through adapt() and train(), against short PyTorch versions that were written from the papers.
import { described } from '../support/engine.js';
import { differing, largestGap, tensors } from '../support/numbers.js';
import { reference } from '../support/python.js';
import { bioTags, classified, tagged, textsOf } from '../support/toy.js';
import { adapt, newFolder, toyClassifier, train, weightsIn } from './support.js';

const CUES = { absent: 'no', present: 'the', unsure: 'not' };
const sentences = [...tagged(7, 1), { text: 'Monday', spans: [{ start: 0, end: 6, label: 'Day-Of-Week' }] }];
// Those with no cue, or with two, leave the classifier unsure.
const instances = [
  ...classified(21, 1, CUES),
  ...classified(15, 2, { absent: 'Fri', present: 'no the', unsure: 'not no' }),
];

const FIT = { epochs: 4, batchSize: 100, learningRate: 1e-3, adamEpsilon: 1e-4, frozenLayers: 1 };
const TEACHER = {
  ...{ ...FIT, labels: 'soft', sharpen: true, threshold: 0.55, teacherPeriod: 2 },
  ...{ meanTeacher: true, smoothing: 0.6, meanTeacherWeight: 2, rampUp: 0.6 },
};
const MEMORY = {
  ...{ ...FIT, epochs: 12, frozenLayers: 3, sourceLoss: true },
  ...{ memory: true, memoryShare: 0.8, memorySize: 400, memoryPeriod: 5, filter: true },
};
const SUPERVISED = { ...FIT, epochs: 5, warmup: 0.3, weightDecay: 0.5, clipNorm: 1 };
const RUNS = [
  ['ptst', 'whole', 'tagger', { ...FIT, temperature: 0.6, threshold: 0.7 }],
  ['teacher-student', 'whole', 'tagger', TEACHER],
  [
    'teacher-student',
    'with hard labels alone',
    'tagger',
    { ...TEACHER, labels: 'hard', sharpen: false, threshold: 0.4, meanTeacher: false },
  ],
  ['teacher-student', 'with soft labels alone', 'tagger', { ...TEACHER, meanTeacher: false }],
  // The decay moves the student away from its average. Without that or dropout, the gradient would stay 0.
  [
    'teacher-student',
    'with the mean teacher alone',
    'tagger',
    { ...TEACHER, labels: 'none', weightDecay: 50 },
  ],
  ['teacher-student', 'whole', 'classifier', { ...TEACHER, threshold: 0.8 }],
  ['prototypes', 'whole', 'classifier', MEMORY],
  [
    'prototypes',
    'with no filter and a full memory',
    'classifier',
    { ...MEMORY, filter: false, memorySize: 2 },
  ],
  ['prototypes', 'without the source loss', 'classifier', { ...MEMORY, sourceLoss: false }],
  ['prototypes', 'without the memory', 'classifier', { ...MEMORY, memory: false }],
  ['supervised', 'whole', 'tagger', SUPERVISED],
  ['supervised', 'whole', 'classifier', SUPERVISED],
].map(([name, title, kind, settings], index) => ({ name, title, kind, settings, index }));

let sources;
let expected;
beforeAll(async () => {
  // Trained gently, so that its classes still overlap.
  const { output } = await toyClassifier({
    data: classified(96, 0, CUES),
    learningRate: 0.002,
    weightDecay: 0,
  });
  sources = {
    tagger: described('bert-tagger'),
    classifier: { folder: output, task: 'classification', labels: 3 },
  };
  const gold = {
    tagger: sentences.map((each) => bioTags(each).map(([, tag]) => tag)),
    classifier: instances.map(({ label }) => [label]),
  };
  const jobs = RUNS.map(({ name, kind, settings }) => ({
    job: name.replace('-', '_'),
    model: sources[kind],
    texts: textsOf(kind === 'tagger' ? sentences : instances),
    settings,
    ...(name === 'supervised' && { gold: gold[kind] }),
  }));
  expected = reference('method_runs.py', jobs);
}, 300_000);

test.each(RUNS)('$name, $title, on a $kind', async ({ name, kind, settings, index }) => {
  const wanted = expected[index];
  const output = newFolder();
  const call = {
    model: sources[kind].folder,
    output,
    ...(kind === 'tagger' ? { data: sentences, units: 'words', scheme: 'bio' } : { data: instances }),
  };
  const own = {
    ...settings,
    dropout: false,
    earlyStopping: false,
    ...(name === 'prototypes' && { frozenLayers: 'all' }),
  };
  const { report } = await (name === 'supervised'
    ? train({ ...call, ...own })
    : adapt({ ...call, method: { name, ...own } }));

  expect(
    largestGap(
      report.epochs.map(({ loss }) => loss),
      wanted.losses,
    ),
  ).toBeLessThan(2e-5);
  expect(differing(await weightsIn(output), tensors(wanted.weights), 1e-5)).toEqual([]);

  if (name === 'ptst') expect(report.charts.medianLog10Paths).toBeCloseTo(wanted.medianLog10Paths, 5);
  if (name === 'teacher-student' && settings.labels !== 'none') {
    expect(report.taughtShare).toBeCloseTo(wanted.taughtShare, 9);
    expect(report.taughtShare).toBeLessThan(1);
  }
  if (settings.memory) {
    const labelledShare = wanted.classes.filter((label) => label >= 0).length / instances.length;
    expect(Object.values(report.prototypes.sizes)).toEqual(wanted.sizes);
    expect(report.prototypes.labelledShare).toBe(labelledShare);
    expect(Math.min(labelledShare, ...wanted.sizes)).toBeGreaterThan(0);
    expect(labelledShare < 1).toBe(settings.filter);
  }
});
