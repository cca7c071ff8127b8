// The teaching page's server. It shows private text, so it answers only this machine, and only under a secret path.
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { secureHeaders } from 'hono/secure-headers';
import { timingSafeEqual } from 'hono/utils/buffer';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { AcclimateError, type ErrorCode, messageOf } from '../errors.js';
import { FILES } from '../lesson/folder.js';
import type { Lesson } from '../lesson/types.js';
import { deskOf } from './desk.js';
import { listen } from './listen.js';

const LARGEST_BODY = 2 ** 20;
/** With any port, since ssh may forward it to another. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const POLICY = "default-src 'none'; base-uri 'none'; form-action 'none'";
const PAGE_POLICY = `${POLICY}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; frame-ancestors 'none'`;
const REPORT_POLICY = `${POLICY}; style-src 'unsafe-inline'; frame-ancestors 'self'`;
const ASSETS = {
  '': ['index.html', 'text/html'],
  'app.js': ['app.js', 'text/javascript'],
  'app.css': ['app.css', 'text/css'],
  'icon.svg': ['icon.svg', 'image/svg+xml'],
};
const STATUS: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  WRITE_FAILED: 507,
  LESSON_CLOSED: 503,
  ENGINE_FAILED: 500,
};

const refuse = (c: Context, status: ContentfulStatusCode, code: string, message: string) =>
  c.json({ error: { code, message } }, status);

function routesOf(lesson: Lesson): Hono {
  const [app, desk] = [new Hono(), new Map(Object.entries(deskOf(lesson)))];
  for (const [path, [file, type]] of Object.entries(ASSETS)) {
    app.get(`/${path}`, async (c) =>
      c.body(await readFile(new URL(`../page/${file}`, import.meta.url), 'utf8'), 200, {
        'Content-Type': `${type}; charset=utf-8`,
      }),
    );
  }
  app.get('/report', async (c) => {
    const page = await readFile(join(lesson.output, FILES.report), 'utf8').catch(() => undefined);
    return page === undefined
      ? c.notFound()
      : c.html(page, 200, { 'Content-Security-Policy': REPORT_POLICY });
  });
  const onError = (c: Context) => refuse(c, 413, 'LIMIT_EXCEEDED', 'A request may have 1 MiB.');
  app.post('/api/:name', bodyLimit({ maxSize: LARGEST_BODY, onError }), async (c) => {
    const call = desk.get(c.req.param('name')) as ((given: object) => object | Promise<object>) | undefined;
    if (!call) return c.notFound();
    const given: unknown = await c.req.json().catch(() => undefined);
    if (typeof given !== 'object' || given === null)
      return refuse(c, 400, 'INPUT_INVALID', 'Send a JSON object.');
    return c.json(await call(given));
  });
  return app;
}

export async function serveLesson(
  lesson: Lesson,
  port: number,
): Promise<{ address: string; close(): Promise<void> }> {
  const token = randomBytes(18).toString('base64url');
  const app = new Hono({ strict: false });
  app.use(secureHeaders({ strictTransportSecurity: false }), async (c, next) => {
    c.header('Cache-Control', 'no-store');
    c.header('Content-Security-Policy', PAGE_POLICY);
    const [host = '', origin] = [c.req.header('Host'), c.req.header('Origin')];
    // A page elsewhere may point its own name at this machine, or send a form here.
    if (!LOOPBACK.test(host) || (origin !== undefined && origin !== `http://${host}`))
      return refuse(c, 403, 'HOST_NOT_ALLOWED', 'This page answers only at its own address.');
    const { pathname } = new URL(c.req.url);
    if (!(await timingSafeEqual(pathname.split('/')[1], token)))
      return refuse(
        c,
        403,
        'HOST_NOT_ALLOWED',
        'Open the whole address that acclimate teach printed. It is new at each start.',
      );
    return pathname === `/${token}` ? c.redirect(`/${token}/`) : next();
  });
  app.route(`/${token}`, routesOf(lesson));
  app.onError((error, c) =>
    error instanceof AcclimateError
      ? refuse(c, STATUS[error.code] ?? 400, error.code, error.message)
      : refuse(c, 500, 'UNEXPECTED', messageOf(error)),
  );
  const listening = await listen(app, '127.0.0.1', port);
  return { address: `http://127.0.0.1:${listening.port}/${token}/`, close: () => listening.close() };
}
