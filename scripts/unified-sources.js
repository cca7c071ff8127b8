// Parsing ATen's headers is most of clang-tidy's time on a file, so it reads a folder's sources as one.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Each x86 kernel has flags of its own, and using-declarations are checked only in a main file. @param {string} file */
const staysApart = (file) =>
  basename(dirname(file)) === 'x86' || /^\s*using (?!namespace\b)[^=;]+;/m.test(readFileSync(file, 'utf8'));

/**
 * Writes those sources to `output`, with their compile commands, and returns their paths.
 * @param {string[]} sources absolute paths @param {string} buildFolder @param {string} output
 */
export function writeUnifiedSources(sources, buildFolder, output) {
  /** @type {{ file: string, command: string }[]} */
  const built = JSON.parse(readFileSync(join(buildFolder, 'compile_commands.json'), 'utf8'));
  const entries = built.filter(({ file }) => sources.includes(file));
  const apart = entries.filter(({ file }) => staysApart(file));
  const joined = entries.filter((entry) => !apart.includes(entry));
  mkdirSync(output, { recursive: true });
  const unified = [...new Set(joined.map(({ file }) => dirname(file)))].map((folder) => {
    const own = joined.filter(({ file }) => dirname(file) === folder);
    // The analyser follows includes only from a file that is named so.
    const file = join(output, `UnifiedSource-${basename(folder)}.cpp`);
    writeFileSync(file, own.map((entry) => `#include "${entry.file}"  // NOLINT\n`).join(''));
    return { ...own[0], file, command: own[0].command.replace(own[0].file, () => file) };
  });
  const commands = [...unified, ...apart];
  writeFileSync(join(output, 'compile_commands.json'), JSON.stringify(commands));
  return commands.map(({ file }) => file);
}
