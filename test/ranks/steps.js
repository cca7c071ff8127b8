import { handleOf, withTeam } from '../../dist/engine/index.js';
import { trainSteps } from '../support/engine.js';
import { answerEach, rank } from './rank.js';

await withTeam({ mpi: true }, (team) =>
  answerEach((plan) =>
    trainSteps(plan, { team: handleOf(team), owns: (sequence) => plan.owners[sequence] === rank }),
  ),
);
