// The lint of the engine's includes refuses what it should.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const script = fileURLToPath(new URL('../../scripts/native-layers.js', import.meta.url));

test('includes that point up, into a backend or in a circle are each refused, and no others', () => {
  const files = {
    'train/sound.h': ['"model/a.h"', '"backend/backend.h"', '<vector>'],
    'backend/backend.h': ['"backend/cpu/cpu.h"'],
    'backend/cpu/cpu.h': [],
    'core/up.h': ['<backend/backend.h>'],
    'core/around.h': ['"../train/sound.h"'],
    'infer/inside.h': ['"backend/cpu/cpu.h"'],
    'model/a.h': ['"model/b.h"'],
    'model/b.h': ['"model/a.h"'],
  };
  const folder = mkdtempSync(join(tmpdir(), 'acclimate-layers-'));
  for (const [file, included] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), included.map((path) => `#include ${path}\n`).join(''));
  }
  const { status, stderr } = spawnSync(process.execPath, [script, folder], { encoding: 'utf8' });
  rmSync(folder, { recursive: true });
  expect(status).toBe(1);
  expect(stderr.trim().split('\n').sort()).toEqual([
    expect.stringMatching(/^A cycle of includes: model\/.\.h > model\/.\.h > model\/.\.h\.$/),
    expect.stringMatching(/^core\/around\.h .* by its path/),
    expect.stringMatching(/^core\/up\.h .* point down/),
    expect.stringMatching(/^infer\/inside\.h .* top-level headers/),
  ]);
});
