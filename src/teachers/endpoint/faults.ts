// What a failed request means. A server's own words are never passed on: they may echo the key or the text.
import { APIConnectionError, APIConnectionTimeoutError, APIError } from 'openai';

/** So many attempts are made in all. */
const ATTEMPTS = { none: 1, slow: 2, faulty: 4, busy: 10 };
const TOO_LONG = /context.{0,12}(length|size|window)|too (long|large)/i;

export interface Fault {
  /** What the teacher did, and the next step. */
  message: string;
  attempts: number;
  /** Other texts would meet it too. */
  general: boolean;
  /** The server did no work, so the request is not counted against the budget. */
  turnedAway: boolean;
  /** How long the server asks to be left alone, in milliseconds. */
  pause?: number | undefined;
  /** Where the request's form may be at fault: the server's words. They are only ever matched. */
  complaint?: string | undefined;
}

function pauseAskedBy(headers: Headers | undefined): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const exact = Number.parseFloat(headers?.get('retry-after-ms') ?? '');
  const pause = [exact, /^[\d.]+$/.test(after) ? 1000 * Number(after) : Date.parse(after) - Date.now()].find(
    Number.isFinite,
  );
  return pause && Math.max(0, pause);
}

function ofStatus(status: number, { message: said, code, headers }: APIError<number, Headers>): Fault {
  const fault = (remedy: string, more: Partial<Fault> = {}): Fault => ({
    message: `answered with HTTP ${status}. ${remedy}`,
    ...{ attempts: ATTEMPTS.none, general: true, turnedAway: true, pause: pauseAskedBy(headers), ...more },
  });
  if (status < 400) return fault('A redirect is never followed. Give the address that it leads to.');
  if (status === 401 || status === 403) return fault('Set ACCLIMATE_TEACHER_KEY to a key that it accepts.');
  if (status === 402 || code === 'insufficient_quota') return fault('The account has no credit left.');
  if (
    status === 404 ||
    status === 405 ||
    /model.{0,80}(not found|not exist)|(invalid|unknown) model/i.test(said)
  )
    return fault("Check the model's name in --teacher-name (name), and the URL, which mostly ends in /v1.");
  if (status === 429) return fault('It limits requests. Wait, and run again.', { attempts: ATTEMPTS.busy });
  const complaint = /max_(completion_)?tokens/.test(said) || !TOO_LONG.test(said) ? said : undefined;
  if (status === 413 || TOO_LONG.test(said))
    return fault('The prompt is too long for it. Give it a larger context, or shorten the guidelines.', {
      general: false,
      complaint,
    });
  if (status < 500 && status !== 408) return fault('Its log should say why.', { general: false, complaint });
  return fault('Its log should say why.', {
    ...{ attempts: ATTEMPTS.faulty, general: status === 503 },
    complaint: /response_format|schema|grammar/i.test(said) ? said : undefined,
  });
}

/** `reached` is whether the server has ever answered. */
export function faultOf(error: unknown, reached: boolean): Fault {
  const lost = { attempts: ATTEMPTS.faulty, general: false, turnedAway: false };
  if (error instanceof APIConnectionTimeoutError) {
    const message = 'did not answer in time. Give it longer, with --set teacher.timeout=SECONDS (timeout).';
    return { ...lost, message, attempts: ATTEMPTS.slow, general: !reached };
  }
  if (error instanceof APIConnectionError) {
    const { code = 'no code' } = Object(error.cause) as NodeJS.ErrnoException;
    if (code === 'ECONNRESET' || code === 'EPIPE')
      return { ...lost, message: 'broke the connection. Its log should say why.' };
    const message = `could not be reached (${code}). Check that it is running, and the URL.`;
    return { message, attempts: reached ? ATTEMPTS.faulty : ATTEMPTS.none, general: true, turnedAway: true };
  }
  if (error instanceof APIError) return ofStatus(Number(error.status), error as APIError<number, Headers>);
  return {
    ...lost,
    attempts: ATTEMPTS.slow,
    message: 'sent what is not valid JSON. Check the URL, which mostly ends in /v1.',
  };
}
