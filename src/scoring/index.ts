export { type LabelMetrics, type Metrics, NONE, type Rates, shownRates, sumOf } from './metrics.js';
export { type ScoreOptions, scoreShape } from './options.js';
export { score, type ScoreRequest } from '../api/score.js';
export { spellerOf, spellingKey } from './spelling.js';
export { listLabels } from './warnings.js';
export { NEGATION, Scorer, UNSCORED_TYPE } from './scorer.js';
export { type Interval, pairedBootstrap } from './bootstrap.js';
