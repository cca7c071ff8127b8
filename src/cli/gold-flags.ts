// Flags that name an input. A second path must neither replace the first nor pass for data: in train, a shell's
// glob after --test would have the test set trained on.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { AcclimateError } from '../errors.js';
import { pathsOf } from '../formats/data.js';

const GOLD_FLAG = /^--(labelled|dev|test|teacher-labels)(=|$)/;
/** The model and the first path. */
const REQUIRED_OPERANDS = 2;

type Paths = string | { paths: string[] };

export const goldFlag = (name: 'labelled' | 'dev' | 'test' | 'teacher-labels', meaning: string) =>
  new Option(`--${name} <gold>`, `${meaning}; may be repeated`).argParser(
    (path, earlier: Paths | undefined): Paths => {
      const paths = pathsOf(earlier);
      return paths ? { paths: [...paths, path] } : path;
    },
  );

export const wordListFlag = (name: 'hints' | 'rules', meaning: string) =>
  new Option(`--${name} <file>`, meaning).argParser((file, earlier: unknown) => {
    if (typeof earlier === 'string') throw new InvalidArgumentError('Put all the rows in one file.');
    return file;
  });

/** Refuses paths after a gold flag's own, unless the command has no other. */
export function refuseStrayPaths(argv: readonly string[], { args: operands }: Command): void {
  for (const [index, word] of argv.entries()) {
    const [, name, joined] = GOLD_FLAG.exec(word) ?? [];
    if (!name) continue;
    const following = argv.slice(index + (joined ? 1 : 2));
    const end = following.findIndex((each) => /^-./.test(each));
    const strays = end < 0 ? following : following.slice(0, end);
    if (strays.length === 0 || strays[0] === operands[0] || operands.length <= REQUIRED_OPERANDS) continue;
    throw new AcclimateError(
      'OPTION_INVALID',
      `--${name} takes one path, and ${JSON.stringify(strays[0])} follows it. For several, repeat the flag or ` +
        'put a glob in quotes. Other paths go before it.',
    );
  }
}
