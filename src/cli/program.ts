import { Command } from 'commander';
import { version } from '../version.js';
import { addAdapt } from './adapt.js';
import { addBench } from './bench.js';
import { addDistill } from './distill.js';
import { addDoctor } from './doctor.js';
import { addEvaluate } from './evaluate.js';
import { addExport } from './export.js';
import { addPredict } from './predict.js';
import { addScore } from './score.js';
import { addServe } from './serve.js';
import { addSetup } from './setup.js';
import { addSuggest } from './suggest.js';
import { addSweep } from './sweep.js';
import { addTeach } from './teach.js';
import { addTrain } from './train.js';
import type { User } from './user.js';

/** Each command imports the library only when it runs, so that --help is quick. */
export function createProgram(user: User): Command {
  const program = new Command('acclimate')
    .description('Adapt a tagger or a classifier to your own text, without its training data.')
    .version(version, '--version', 'show the version')
    .exitOverride()
    .configureOutput({
      outputError: (message) => user.tell(`OPTION_INVALID: ${message.replace(/^error: /, '').trimEnd()}`),
    });
  for (const add of [
    addTeach,
    addAdapt,
    addTrain,
    addDistill,
    addServe,
    addPredict,
    addEvaluate,
    addScore,
    addSuggest,
    addExport,
    addSweep,
    addBench,
    addSetup,
    addDoctor,
  ])
    add(program, user);
  for (const command of program.commands) {
    command.showHelpAfterError(`See: acclimate ${command.name()} --help`);
  }
  return program;
}
