/// <reference lib="esnext.disposable" preserve="true" />
// For writing a new method. docs/extending.md has an example.
export { type CustomMethod, defineMethod, type MethodDefinition } from './methods/custom.js';
export { labelTerm, meanTeacherTerm, softLabelTerm, sourcePredictions } from './methods/terms.js';
export { fit } from './training/fit.js';
export type { Step } from './training/objective.js';
export type { Run } from './training/run.js';
export type { Labels } from './text/labels.js';
