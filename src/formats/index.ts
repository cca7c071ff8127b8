export { foldersOf } from './standoff/anafora-layout.js';
export { bratPathOf } from './standoff/brat.js';
export { type Data, dataOf, dataSchema } from './data.js';
export { hasPositionalId, readAll, readDocuments, type ReadOptions, readOptionsOf } from './documents.js';
export { LIMITS } from './limits.js';
export { type GivenPrediction, type PredictionData, readPredictions } from './predictions.js';
export { partsOf } from './gold/ranges.js';
export { hasMarkers } from './gold/classes.js';
export { countMisplaced, placeSpans } from './gold/spans.js';
export { INPUT_FORMATS, type InputOptions, inputShape } from './types.js';
export {
  checkPredictionOutput,
  formatPredictions,
  OUTPUT_FORMATS,
  type OutputFormat,
  outputShape,
  type WriteOptions,
  writePredictions,
} from './write.js';
export { formatWordList, type ListedPhrase, readWordList } from './table/word-list.js';
