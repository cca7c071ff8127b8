export { type Interval, pairedBootstrap } from './bootstrap.js';
export { Confusion } from './confusion.js';
export { cohensKappa } from './kappa.js';
export { matchPredictions, showId } from './match.js';
export * from './metrics.js';
export { type ScoreOptions, scoreShape } from './options.js';
export * from './scorer.js';
export { spellerOf, spellingKey } from './spelling.js';
export { listLabels } from './warnings.js';
