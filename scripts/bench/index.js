// The CPU benchmarks, each beside its peers in one run. docs/benchmarks.md gives their methods.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Argument, Command } from 'commander';
import { bench } from '../../dist/bench/index.js';
import { describeSetting } from '../../dist/bench/setting.js';
import { parseNumber } from '../../dist/cli/flags.js';
import { root } from '../setup/run.js';
import { prototypeEnsemble, taggerEnsemble, teacherStudent } from './blcufight.js';
import { defaultRun } from './default-run.js';
import { students } from './distill.js';
import { families } from './families.js';
import { predict } from './predict.js';
import { ptst } from './ptst.js';
import { ranks } from './ranks.js';
import { reading, scale, wholeCorpus } from './scale.js';
import { service, serviceMemory } from './service.js';
import { startUp } from './start-up.js';
import { say } from './support.js';
import { lesson } from './teach.js';

const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const TAGGING = ['tagger', 'documents'];

/** @type {Record<string, { needs: string[], run: (context: import('./support.js').Context) => Promise<unknown> }>} */
const BENCHMARKS = {
  engine: {
    needs: [],
    run: ({ threads, quick }) =>
      bench({ device: 'cpu', threads, size: quick ? 'tiny' : 'base' }, version, say),
  },
  'default-run': { needs: ['data', 'models', 'earlier'], run: defaultRun },
  distill: { needs: ['data', 'models'], run: students },
  ptst: { needs: TAGGING, run: ptst },
  'paper-recipe': { needs: TAGGING, run: (context) => ptst(context, 'paper') },
  'teacher-student': { needs: TAGGING, run: teacherStudent },
  'prototype-ensemble': { needs: ['classifier', 'instances'], run: prototypeEnsemble },
  'tagger-ensemble': { needs: TAGGING, run: taggerEnsemble },
  predict: { needs: TAGGING, run: predict },
  families: { needs: TAGGING, run: families },
  lesson: { needs: TAGGING, run: lesson },
  'start-up': { needs: ['tagger'], run: startUp },
  service: { needs: TAGGING, run: service },
  'service-memory': { needs: TAGGING, run: serviceMemory },
  scale: { needs: TAGGING, run: scale },
  ranks: { needs: TAGGING, run: ranks },
  reading: { needs: TAGGING, run: reading },
  'whole-corpus': { needs: TAGGING, run: wholeCorpus },
};

const program = new Command('npm run bench --')
  .addArgument(
    new Argument('[benchmark...]', 'by default, all that have their inputs').choices(Object.keys(BENCHMARKS)),
  )
  .option('--tagger <model>', 'a BERT or RoBERTa tagger with BIO tags: a hub name or a folder')
  .option('--documents <path>', "the tagger's text")
  .option('--classifier <model>', 'a classifier: a hub name or a folder')
  .option('--instances <path>', "the classifier's text")
  .option('--data <folder>', 'the corpora, laid out as in experiments/shifts.js')
  .option('--models <folder>', 'holds the time and negation models')
  .option('--earlier <folder>', 'a built checkout of an earlier release')
  .option('--threads <count>', 'for acclimate and its peers alike', parseNumber, availableParallelism())
  .option('--quick', 'try the scripts, on tiny samples', false)
  .option('-o, --output <file>', 'JSON, which keeps the results of other benchmarks', 'out/benchmarks.json')
  .parse();
const { output, ...options } = program.opts();

const lacking = (/** @type {string} */ name) => BENCHMARKS[name].needs.filter((need) => !options[need]);
const chosen = (program.args.length > 0 ? program.args : Object.keys(BENCHMARKS)).filter((name) => {
  if (lacking(name).length === 0) return true;
  const problem = `${name} needs --${lacking(name).join(' and --')}`;
  if (program.args.length > 0) program.error(`${problem}.`, { exitCode: 2 });
  say(`${problem}, so it is left out`);
  return false;
});

const results = existsSync(output) ? JSON.parse(readFileSync(output, 'utf8')) : {};
const { hardware, vectors, threads } = (
  await describeSetting({ size: 'base', device: 'cpu', threads: options.threads })
).setting;
mkdirSync(dirname(output), { recursive: true });
const scratch = mkdtempSync(join(tmpdir(), 'acclimate-bench-'));
try {
  for (const name of chosen) {
    say(name);
    const context = /** @type {import('./support.js').Context} */ ({ ...options, scratch });
    results[name] = {
      hardware,
      vectors,
      threads,
      quick: options.quick,
      result: await BENCHMARKS[name].run(context),
    };
    console.log(JSON.stringify({ [name]: results[name] }));
    writeFileSync(output, `${JSON.stringify(results, undefined, 2)}\n`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
