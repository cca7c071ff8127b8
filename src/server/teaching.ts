// The teaching page's server. It shows private text, so it answers only this machine, and only under a secret path.
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { timingSafeEqual } from 'hono/utils/buffer';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { AcclimateError, type ErrorCode, messageOf } from '../errors.js';
import { FILES } from '../lesson/folder.js';
import type { Lesson } from '../lesson/types.js';
import { deskOf } from './desk.js';
import { isFromThisMachine, listen, objectIn, refuse } from './http.js';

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
  LIMIT_EXCEEDED: 413,
  WRITE_FAILED: 507,
  LESSON_CLOSED: 503,
  ENGINE_FAILED: 500,
};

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
  app.post('/api/:name', async (c) => {
    const call = desk.get(c.req.param('name')) as ((given: object) => object | Promise<object>) | undefined;
    return call ? c.json(await call(await objectIn(c))) : c.notFound();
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
    if (!isFromThisMachine(c))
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
