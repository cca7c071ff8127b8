/// <reference lib="esnext.disposable" preserve="true" />
export { adapt, type AdaptOptions } from './api/adapt.js';
export { distill, type DistillOptions, type DistillResult } from './api/distill.js';
export { evaluate, type EvaluateOptions } from './api/evaluate.js';
export { type ExportOptions, exportOnnx, type ExportResult } from './api/export.js';
export { load } from './api/load.js';
export { score, type ScoreRequest } from './api/score.js';
export { suggest, type SuggestOptions } from './api/suggest.js';
export { sweep, type SweepOptions, type SweepResult } from './api/sweep/index.js';
export type { Trial } from './api/sweep/trials.js';
export { teach } from './api/teach/index.js';
export type { TeachOptions } from './api/teach/options.js';
export { train, type TrainOptions } from './api/train.js';
export type { Result } from './api/training-call.js';
export type { DistillReport } from './distill/report.js';
export type { Device, Precision } from './engine/index.js';
export { AcclimateError, type ErrorCode } from './errors.js';
export type { Data } from './formats/index.js';
export type { Answer, Lesson, LessonProgress, Occurrence, Passage, Question } from './lesson/types.js';
export type { MethodChoice, MethodName } from './methods/index.js';
export type { Evaluation } from './model/evaluator.js';
export type { Classifier, Model, MultiLabelClassifier, PredictOptions, Tagger } from './model/model.js';
export type { LoadOptions, WordList } from './model/options.js';
export type { SaveOptions } from './model/save.js';
export type { Progress } from './progress.js';
export type { Metrics } from './scoring/index.js';
export type { TeacherAnswer, TeacherChoice, TeacherFunction, TeacherQuestion } from './teachers/choice.js';
export type {
  Abstention,
  ClassifierPrediction,
  Input,
  MultiLabelPrediction,
  Span,
  Suggestion,
  TaggerPrediction,
  TaskName as Task,
} from './text/document.js';
export type { Report } from './training/report.js';
