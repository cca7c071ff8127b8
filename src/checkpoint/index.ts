export { withCrfWeights } from './crf.js';
export type { Source } from './files.js';
export type { OpenOptions } from './locate.js';
export { type Manifest, MANIFEST_FILE, MOST_MEMBERS, RULES_FILE } from './manifest.js';
export { type Checkpoint, type NewHead, openCheckpoint } from './open.js';
export { withAddedTokens } from './tokenizer-files.js';
export { buildTokenizer, type TokenizerFiles } from './tokenizer.js';
export type * from './types.js';
export { type CheckpointContent, writeCheckpoint, writeDescription } from './write.js';
