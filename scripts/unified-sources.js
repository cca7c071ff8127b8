// Parsing ATen's headers is most of clang-tidy's time on a file, so it reads a folder's sources as one.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/**
 * Writes those sources to `output`, with their compile commands, and returns their paths.
 * @param {string[]} sources absolute paths @param {string} buildFolder @param {string} output
 */
export function writeUnifiedSources(sources, buildFolder, output) {
  /** @type {{ file: string, command: string }[]} */
  const built = JSON.parse(readFileSync(join(buildFolder, 'compile_commands.json'), 'utf8'));
  const entries = built.filter(({ file }) => sources.includes(file));
  // Each x86 kernel has flags of its own.
  const groupOf = (/** @type {string} */ file) => (basename(dirname(file)) === 'x86' ? file : dirname(file));
  mkdirSync(output, { recursive: true });
  const commands = [...new Set(entries.map(({ file }) => groupOf(file)))].map((group) => {
    const own = entries.filter(({ file }) => groupOf(file) === group);
    // The analyser follows includes only from a file that is named so.
    const file = join(output, `UnifiedSource-${basename(group, '.cpp')}.cpp`);
    writeFileSync(file, own.map((entry) => `#include "${entry.file}"  // NOLINT\n`).join(''));
    return { ...own[0], file, command: own[0].command.replace(own[0].file, () => file) };
  });
  writeFileSync(join(output, 'compile_commands.json'), JSON.stringify(commands));
  return commands.map(({ file }) => file);
}
