// Prints the public interface of dist/, a name a line: exports, their members, commands and flags.
// With --record, adds the new ones to the list that test/install/interface.test.js holds every release to.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import ts from 'typescript';
import { createProgram } from '../dist/cli/program.js';
import { User } from '../dist/cli/user.js';
import { root } from './setup/run.js';

const RECORD = join(root, 'test', 'install', 'interface.txt');

/** @param {ts.Symbol} member */
function isOursAndPublic({ name, declarations = [] }) {
  const isOurs = (/** @type {ts.Declaration} */ each) =>
    resolve(each.getSourceFile().fileName).startsWith(join(root, 'dist'));
  return /^[a-z]/i.test(name) && declarations.every(isOurs);
}

/**
 * A type's properties, and the strings that it allows.
 * @param {ts.Type} type
 * @returns {string[]}
 */
function membersOf(type) {
  if (type.isUnion()) return type.types.flatMap(membersOf);
  if (type.isStringLiteral()) return [`'${type.value}'`];
  const properties = type.getApparentProperties().filter(isOursAndPublic);
  return properties.map(({ name }) => `.${name}`);
}

function* exportedNames() {
  /** @type {{ exports: Record<string, { import: { types: string } }> }} */
  const { exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const entries = Object.entries(exports).map(([path, files]) => ({
    entry: `acclimate${path.slice(1)}`,
    file: join(root, files.import.types),
  }));
  const options = { module: ts.ModuleKind.NodeNext, lib: ['lib.esnext.d.ts', 'lib.dom.d.ts'], types: [] };
  const program = ts.createProgram({ rootNames: entries.map(({ file }) => file), options });
  const checker = program.getTypeChecker();
  for (const { entry, file } of entries) {
    const source = /** @type {ts.SourceFile} */ (program.getSourceFile(file));
    const module = /** @type {ts.Symbol} */ (checker.getSymbolAtLocation(source));
    for (const alias of checker.getExportsOfModule(module)) {
      const symbol = alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
      const isTypeOnly = alias.declarations?.some(ts.isTypeOnlyImportOrExportDeclaration);
      if (symbol.flags & ts.SymbolFlags.Value && !isTypeOnly) yield `${entry}: value ${alias.name}`;
      if (!(symbol.flags & ts.SymbolFlags.Type)) continue;
      yield `${entry}: type ${alias.name}`;
      const members = membersOf(checker.getDeclaredTypeOfSymbol(symbol));
      yield* members.map((member) => `${entry}: type ${alias.name} ${member}`);
    }
  }
}

function* commandNames() {
  const program = createProgram(new User(new AbortController().signal));
  for (const command of [program, ...program.commands]) {
    const name = command === program ? 'command: acclimate' : `command: acclimate ${command.name()}`;
    yield name;
    for (const { short, long, argChoices = [] } of command.options) {
      if (short) yield `${name} ${short} is ${long}`;
      yield `${name} ${long}`;
      yield* argChoices.map((choice) => `${name} ${long} ${choice}`);
    }
  }
}

/** @param {string[]} names */
const listOf = (names) => `${[...new Set(names)].filter(Boolean).sort().join('\n')}\n`;

const { record } = parseArgs({ options: { record: { type: 'boolean' } } }).values;
const names = [...exportedNames(), ...commandNames()];
if (record) writeFileSync(RECORD, listOf([...readFileSync(RECORD, 'utf8').split(/\r?\n/), ...names]));
else process.stdout.write(listOf(names));
