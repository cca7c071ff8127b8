export type { Source } from './files.js';
export type { OpenOptions } from './locate.js';
export { type Manifest, MANIFEST_FILE } from './manifest.js';
export { type Checkpoint, openCheckpoint } from './open.js';
export { buildTokenizer, type TokenizerFiles } from './tokenizer.js';
export type * from './types.js';
export { type CheckpointContent, writeCheckpoint } from './write.js';
