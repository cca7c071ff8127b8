// `acclimate serve`. docs/serving.md gives its routes and limits. Nothing here logs a request.
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { routePath } from 'hono/route';
import { auth as basicCredentials } from 'hono/utils/basic-auth';
import { timingSafeEqual } from 'hono/utils/buffer';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { z } from 'zod';
import { AcclimateError, type ErrorCode } from '../errors.js';
import { loadShape, minScoreSchema } from '../model/options.js';
import { parseOptions } from '../options.js';
import type { Input } from '../text/document.js';
import { inUrl, isFromThisMachine, isLoopback, listen, objectIn, refuse } from './http.js';
import { labelStudioRoutes } from './label-studio/routes.js';
import { metricsOf } from './metrics.js';
import { Served } from './served.js';

const MOST_INPUTS = 10_000;
/** Under the half minute after which an orchestrator kills. */
const STOP_MILLISECONDS = 25_000;
const STATUS: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  INPUT_INVALID: 400,
  OPTION_INVALID: 400,
  FORMAT_UNCLEAR: 400,
  ABORTED: 400,
  LIMIT_EXCEEDED: 413,
};

const serveSchema = z.strictObject({
  ...loadShape,
  port: z.int().min(0).max(65_535).default(8080),
  host: z.string().min(1).default('127.0.0.1'),
  maxQueue: z.int().min(1).max(16_384).default(256),
});
const bodySchema = z.strictObject({
  // An error would quote a short string.
  inputs: z.preprocess((given) => (typeof given === 'string' ? {} : given), z.array(z.unknown())),
  minScore: minScoreSchema,
});

/** Label Studio can send only a name and a password. */
function guard(token: string | undefined): (c: Context) => Promise<Response | undefined> {
  return async (c) => {
    if (token === undefined) {
      const message =
        'Without ACCLIMATE_SERVE_TOKEN, this server answers only at a loopback address, and no other site.';
      return isFromThisMachine(c) ? undefined : refuse(c, 403, 'HOST_NOT_ALLOWED', message);
    }
    const given =
      /^Bearer +(.+)$/i.exec(c.req.header('Authorization') ?? '')?.[1] ??
      basicCredentials(c.req.raw)?.password;
    if (await timingSafeEqual(given ?? '', token)) return undefined;
    c.header('WWW-Authenticate', 'Bearer');
    return refuse(
      c,
      401,
      'TOKEN_NEEDED',
      'Send ACCLIMATE_SERVE_TOKEN as "Authorization: Bearer TOKEN", or as a password.',
    );
  };
}

function routesOf(
  served: Served,
  token: string | undefined,
  limit: number,
  onFault: (message: string) => void,
): Hono {
  const [app, queue, refusalOf] = [new Hono({ strict: false }), { depth: 0, limit }, guard(token)];
  const metrics = metricsOf(served, queue);
  /** Before the body is read, so that a full queue takes no more memory. */
  const queued: MiddlewareHandler = async (c, next) => {
    if (queue.depth >= limit) {
      c.header('Retry-After', '1');
      return refuse(
        c,
        503,
        'QUEUE_FULL',
        `${limit} requests are under way already. Try again, or raise --max-queue.`,
      );
    }
    const timed = metrics.latency.startTimer();
    queue.depth++;
    await next().finally(() => queue.depth--);
    if (c.res.ok) timed();
    return undefined;
  };
  async function predict(c: Context, inputs: Input[], minScore?: number) {
    if (inputs.length > MOST_INPUTS)
      throw new AcclimateError(
        'LIMIT_EXCEEDED',
        `A request may have ${MOST_INPUTS} inputs. Send fewer at a time.`,
      );
    const predictions = await served.predict(inputs, { minScore, signal: c.req.raw.signal });
    metrics.inputs.inc(inputs.length);
    return predictions;
  }

  app.use(async (c, next) => {
    await next();
    c.header('Cache-Control', 'no-store');
    metrics.requests.inc({ route: c.res.status === 404 ? 'other' : routePath(c, -1), status: c.res.status });
  });
  // A probe has no token, and learns only whether the server works.
  app.get('/health', async (c) => {
    const { identity, isBroken } = served.current;
    const refusal = await refusalOf(c);
    if (refusal && token === undefined) return refusal;
    return c.json(
      { status: isBroken ? 'failing' : 'ok', ...(!refusal && { model: identity }) },
      isBroken ? 503 : 200,
    );
  });
  app.use(async (c, next) => (await refusalOf(c)) ?? next());
  app.post('/v1/predict', queued, async (c) => {
    const { inputs, minScore } = parseOptions(bodySchema, await objectIn(c), 'field');
    return c.json({ predictions: await predict(c, inputs as Input[], minScore) });
  });
  app.post('/v1/reload', async (c) => {
    try {
      await served.reload();
      return c.json({ model: served.current.identity });
    } catch (error) {
      if (!(error instanceof AcclimateError)) throw error;
      onFault(`The reload failed. ${error.code}: ${error.message}`);
      return refuse(c, 500, error.code, `${error.message} The earlier model goes on answering.`);
    }
  });
  app.get('/metrics', async (c) =>
    c.body(await metrics.registry.metrics(), 200, { 'Content-Type': metrics.registry.contentType }),
  );
  app.route('/label-studio', labelStudioRoutes(served, queued, predict));
  app.notFound((c) =>
    refuse(
      c,
      404,
      'INPUT_NOT_FOUND',
      'The routes are POST /v1/predict and /v1/reload, GET /health and /metrics, and /label-studio.',
    ),
  );
  app.onError((error, c) => {
    // Only our own errors are known to quote no text.
    const { code, message } =
      error instanceof AcclimateError ? error : { code: 'UNEXPECTED', message: error.name };
    const status = STATUS[code as ErrorCode] ?? 500;
    // Label Studio shows its user only the status.
    if (status === 500 || c.req.path.endsWith('/setup')) onFault(`${code}: ${message}`);
    return refuse(c, status, code === 'OPTION_INVALID' ? 'INPUT_INVALID' : code, message);
  });
  return app;
}

export async function serve(name: string, given: object, onFault: (message: string) => void) {
  const { port, host, maxQueue, ...loading } = parseOptions(serveSchema, given);
  const token = process.env.ACCLIMATE_SERVE_TOKEN?.trim() || undefined;
  if (token === undefined && !isLoopback(host)) {
    const message = `Other machines could reach ${host}, so it needs a token. Set ACCLIMATE_SERVE_TOKEN to a long random one.`;
    throw new AcclimateError('OPTION_INVALID', message);
  }
  const served = await Served.open(name, loading);
  try {
    const listening = await listen(routesOf(served, token, maxQueue, onFault), host, port);
    return {
      address: `http://${inUrl(host)}:${listening.port}`,
      close: () => listening.close(STOP_MILLISECONDS).then(() => served.close()),
    };
  } catch (error) {
    await served.close();
    throw error;
  }
}
