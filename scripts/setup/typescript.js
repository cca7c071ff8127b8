import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { bundlePage } from './page.js';
import { isCheckout, root, run } from './run.js';

/** Compiles src/ and page/ into dist/ in a checkout. A published copy has dist/ already, and neither src/ nor tsc. */
export function compileTypeScript() {
  const tsc = join(root, 'node_modules/typescript/bin/tsc');
  if (!isCheckout || !existsSync(tsc)) return;
  run(process.execPath, [tsc, '--build'], { failure: 'src/ has type errors. Fix them and try again.' });
  chmodSync(join(root, 'dist/cli/main.js'), 0o755);
  bundlePage();
}
