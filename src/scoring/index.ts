export { type LabelMetrics, type Metrics, NONE } from './metrics.js';
export { type ScoreOptions, scoreShape } from './options.js';
export { score, type ScoreRequest } from './score.js';
export { Scorer, type Task } from './scorer.js';
