import { AcclimateError, messageOf } from '../errors.js';

export function corrupt(file: string, problem: string, cause?: unknown): AcclimateError {
  const message = `${problem} Delete the model's files, then download or copy them again.`;
  return new AcclimateError('MODEL_CORRUPT', message, { file, cause });
}

export function cutOff(file: string): AcclimateError {
  return corrupt(file, 'The file is cut off.');
}

export function tooLarge(file: string, what: string): AcclimateError {
  const message = `${what}, which is more than any supported model needs. Check that this is the model's own file.`;
  return new AcclimateError('LIMIT_EXCEEDED', message, { file });
}

export function unsupported(file: string, message: string): AcclimateError {
  return new AcclimateError('MODEL_UNSUPPORTED', message, { file });
}

export function unreadable(file: string, cause: unknown): AcclimateError {
  const message = `Could not read this (${messageOf(cause)}). Check the path and its permissions.`;
  return new AcclimateError('MODEL_NOT_FOUND', message, { file, cause });
}

export function notFineTuned(file: string): AcclimateError {
  return unsupported(
    file,
    'This is a bare encoder that is not fine-tuned: it has no tagging or classification head. ' +
      'Choose a model trained for your task, such as dslim/bert-base-NER, or make one with train.',
  );
}
