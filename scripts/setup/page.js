import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { root } from './run.js';

/** Bundles page/ into dist/page/. What has not changed is not written, since a server may be reading it. */
export function bundlePage() {
  /** @type {import('esbuild')} */
  const { buildSync } = createRequire(import.meta.url)('esbuild');
  const outdir = join(root, 'dist/page');
  const { outputFiles } = buildSync({
    absWorkingDir: join(root, 'page'),
    entryPoints: ['app.tsx', 'index.html', 'icon.svg'],
    loader: { '.html': 'copy', '.svg': 'copy' },
    banner: { js: `/* Preact:\n${readFileSync(join(root, 'node_modules/preact/LICENSE'), 'utf8')}*/` },
    ...{ outdir, bundle: true, minify: true, format: 'esm', target: 'es2023', write: false },
  });
  mkdirSync(outdir, { recursive: true });
  for (const { path, contents } of outputFiles ?? [])
    if (!existsSync(path) || !readFileSync(path).equals(contents)) writeFileSync(path, contents);
}
