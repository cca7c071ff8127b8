/** Stable codes: programs may rely on them. docs/errors.md says what each one means. */
export type ErrorCode =
  | 'ABORTED'
  | 'ADDON_UNAVAILABLE'
  | 'CHECKPOINT_CORRUPT'
  | 'CHECKPOINT_MISMATCH'
  | 'DEVICE_UNAVAILABLE'
  | 'DOWNLOAD_FAILED'
  | 'EMPTY_CORPUS'
  | 'ENGINE_FAILED'
  | 'FORMAT_UNCLEAR'
  | 'HOST_NOT_ALLOWED'
  | 'INPUT_INVALID'
  | 'INPUT_NOT_FOUND'
  | 'LESSON_CLOSED'
  | 'LIMIT_EXCEEDED'
  | 'MODEL_CORRUPT'
  | 'MODEL_DISPOSED'
  | 'MODEL_NOT_FOUND'
  | 'MODEL_UNSUPPORTED'
  | 'MPI_UNAVAILABLE'
  | 'NOTHING_TO_LEARN'
  | 'NOT_FINITE'
  | 'NOT_FITTED'
  | 'NO_GOLD'
  | 'OPTION_INVALID'
  | 'OUTPUT_BUSY'
  | 'OUTPUT_EXISTS'
  | 'OUT_OF_MEMORY'
  | 'QUEUE_FULL'
  | 'RANK_FAILED'
  | 'RUNTIME_UNAVAILABLE'
  | 'TEACHER_FAILED'
  | 'WRITE_FAILED'
  | 'WRONG_TASK';

export interface Place {
  file?: string | undefined;
  /** Counted from 1. */
  line?: number | undefined;
}

/** Every failure that acclimate reports. The message gives the place, the cause and the next step. */
export class AcclimateError extends Error {
  override readonly name = 'AcclimateError';
  readonly code: ErrorCode;
  readonly file: string | undefined;
  readonly line: number | undefined;

  constructor(code: ErrorCode, message: string, { file, line, cause }: Place & { cause?: unknown } = {}) {
    const place = file === undefined ? '' : line === undefined ? `${file}: ` : `${file}:${line}: `;
    super(place + message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.file = file;
    this.line = line;
  }
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new AcclimateError('ABORTED', 'Stopped on request.', { cause: signal.reason });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A failure of the file system, or of the engine to write, as one at `file`. Any other error stays as it is. */
export function asWriteError(error: unknown, file: string): unknown {
  const fromEngine = error instanceof AcclimateError && error.code === 'WRITE_FAILED' && !error.file;
  const { syscall, code } = Object(error) as NodeJS.ErrnoException;
  // The last is for a path with a NUL in it.
  if (!fromEngine && syscall === undefined && code !== 'ERR_INVALID_ARG_VALUE') return error;
  const message = `Could not write here (${messageOf(error)}). Check the path, its permissions and the free space.`;
  return new AcclimateError('WRITE_FAILED', message, { file, cause: error });
}

export const emitWarning = (message: string) => process.emitWarning(message, 'AcclimateWarning');

export type Warn = (message: string) => void;
