export { type LabelMetrics, type Metrics, NONE } from './metrics.js';
export { type ScoreOptions, scoreShape } from './options.js';
export { score, type ScoreRequest } from './score.js';
export { Scorer, type Task, UNSCORED_TYPE } from './scorer.js';
export { type Interval, pairedBootstrap } from './bootstrap.js';
