export { type Data, dataOf, dataSchema } from './data.js';
export {
  hasPositionalId,
  type PredictionData,
  readAll,
  readDocuments,
  readPredictions,
} from './documents.js';
export { LIMITS } from './faults.js';
export { hasMarkers } from './gold/classes.js';
export type { Entry as GivenPrediction } from './gold/entry.js';
export { partsOf } from './gold/ranges.js';
export { countMisplaced, placeSpans } from './gold/spans.js';
export { type InputOptions, inputShape, type ReadOptions, readOptionsOf } from './options.js';
export { bratPathOf, foldersOf } from './standoff/layout.js';
export { formatWordList, type ListedPhrase, readWordList } from './table/word-list.js';
export * from './write.js';
