export { type LabelMetrics, type Metrics, NONE, type Rates } from './metrics.js';
export { type ScoreOptions, scoreShape } from './options.js';
export { score, type ScoreRequest } from './score.js';
export { Scorer, UNSCORED_TYPE } from './scorer.js';
export { type Interval, pairedBootstrap } from './bootstrap.js';
