// Holds real models against transformers, and real scores against the tools that the field scores with.
// Run `npm run build` first.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { load, score } from '../dist/index.js';
import { askPython } from './bench/python.js';
import { logitsOf, tokenize } from './bench/support.js';
import { root } from './setup/run.js';

const NER = 'dslim/bert-base-NER';
const SENTIMENT = 'distilbert/distilbert-base-uncased-finetuned-sst-2-english';
const TEXTS = [
  'Angela Smith of Brightwater Holdings flew to Ouagadougou on Friday, 3 March 2017.',
  'She denies <e> chest pain </e> but has had a naïve cough 😀 for two weeks.',
  'Prices rose',
  `${'From June to September the rains were late in the north, and '.repeat(12)}the harvest was poor.`,
];

const program = new Command('node scripts/check-encoder.js')
  .argument('[model...]', `more models, besides ${NER} and ${SENTIMENT}`)
  .option(
    '--anafora <model-and-gold...>',
    'a tagger, and a folder of Anafora gold to score with anaforatools',
  )
  .option('--conll <model-and-gold...>', 'a tagger, and a CoNLL file to score with seqeval')
  .parse();
const { anafora, conll } = program.opts();
if ([anafora, conll].some((pair) => pair && pair.length !== 2))
  program.error('--anafora and --conll each take a model and its gold.', { exitCode: 2 });

const scratch = mkdtempSync(join(tmpdir(), 'acclimate-check-'));

/** @type {(passed: boolean, finding: string) => void} */
function report(passed, finding) {
  console.log(`${passed ? 'ok    ' : 'FAILED'} ${finding}`);
  if (!passed) process.exitCode = 1;
}

/** @param {string[]} names */
async function checkLogits(names) {
  const [cases, ours] = [/** @type {object[]} */ ([]), /** @type {number[][]} */ ([])];
  for (const [index, name] of names.entries()) {
    const model = await load(name, { device: 'cpu' });
    const { blocks, sentences, unitRows } = await tokenize(model, TEXTS);
    ours.push((await logitsOf(model, blocks)).flatMap((row) => [...row]));
    const saved = join(scratch, `model-${index}`);
    await model.save(saved);
    cases.push({ model: name, saved, tagger: model.kind === 'tagger', sentences, unitRows });
    await model.dispose();
  }
  for (const [index, answer] of askPython(['scripts/transformers_logits.py'], cases).entries()) {
    for (const copy of ['source', 'saved']) {
      const theirs = answer[copy].flat();
      const error = ours[index].reduce((most, logit, at) => Math.max(most, Math.abs(logit - theirs[at])), 0);
      const same = theirs.length === ours[index].length && error <= 1e-4;
      report(same, `${names[index]}, ${copy}: logits within ${error.toExponential(1)} of transformers'`);
    }
    const faults = answer.faults.join(', ');
    report(!faults, `${names[index]}, saved: missing or stray weights: ${faults || 'none'}`);
  }
}

/** @param {string[]} modelAndGold @param {'anafora' | 'jsonl'} format @param {string} tool */
async function checkScores([model, gold], format, tool) {
  const predictions = join(scratch, `predictions.${format}`);
  const predict = ['predict', model, gold, '--format', format, '-o', predictions];
  execFileSync(process.execPath, [join(root, 'dist/cli/main.js'), ...predict], { stdio: 'inherit' });
  const ours = await score({ predictions, gold });
  const theirs = askPython([`test/reference/${tool}_scores.py`], { gold, predictions, exclude: ['Event'] });
  for (const metric of /** @type {const} */ (['precision', 'recall', 'f1']))
    report(
      Math.abs(ours[metric] - theirs[metric]) < 1e-12,
      `${gold}: ${metric} ${ours[metric]}, ${tool} ${theirs[metric]}`,
    );
}

try {
  await checkLogits([NER, SENTIMENT, ...program.args]);
  if (anafora) await checkScores(anafora, 'anafora', 'anafora');
  if (conll) await checkScores(conll, 'jsonl', 'seqeval');
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
