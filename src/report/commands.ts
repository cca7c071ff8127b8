// Writes a library call's options as a command for a POSIX shell.
import { pathsOf } from '../formats/data.js';
import { printable } from '../text/display.js';

export type Options = Readonly<Record<string, unknown>>;

/** A call, with its options as they were given. */
export interface Invocation {
  command: 'adapt' | 'train';
  options: Options;
}

/** Each has a flag of its own name. Any other option goes by --set. */
const FLAGS = [
  ...['method', 'preset', 'labelled', 'hints', 'dev', 'test', 'rules', 'addLabels', 'random'],
  ...['ignore', 'labelMap', 'positive', 'inputFormat', 'revision', 'units', 'scheme', 'precision'],
  ...['textColumn', 'labelColumn', 'idColumn', 'device', 'threads', 'memory', 'disk', 'seed', 'report'],
  ...['guidelines', 'labelSet'],
];
/** What a program may pass from memory, and a command only as a file. */
const INPUTS = ['model', 'data', 'labelled', 'hints', 'dev', 'test', 'rules'];
/** These change no result, and a pasted command must destroy nothing. */
const LEFT_OUT = ['signal', 'onProgress', 'task', 'overwrite', 'resume', 'mpi'];

function quoted(word: string): string {
  if (/^[\w@+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  // What cannot be shown cannot be copied, so it is spelled in bytes.
  const spelled = (character: string) => Buffer.from(character).toString('hex').replace(/../g, '\\x$&');
  return `$'${word.replace(/[^\w ./-]/gu, spelled)}'`;
}

/** The words that stand for inputs which came from memory. */
export function placeholders(options: Options): string[] {
  const { labels, model } = Object(options.teacher) as Options;
  const inputs = [
    ...INPUTS.map((key) => [key, options[key]] as const),
    ['teacher', labels ?? model] as const,
  ];
  return inputs.filter(([, given]) => given && !pathsOf(given)).map(([key]) => key.toUpperCase());
}

/** The method's name and settings, as options beside the others. */
function flattened({ method, ...options }: Options): Options {
  if (typeof method !== 'object' || method === null) return { method, ...options };
  const { name, preset = options.preset, ...settings } = method as Options;
  return { method: name, ...options, preset, ...settings };
}

/** False for a method or a teacher of the program's own. */
function hasCommand({ method, teacher }: Options): boolean {
  if (typeof teacher === 'function') return false;
  if (typeof method !== 'object' || method === null) return true;
  if ('method' in method) return false;
  const { name, using } = method as Options;
  return typeof name !== 'object' && hasCommand({ method: using });
}

const repeated = (flag: string, words: string[]) =>
  words.flatMap((word) => (word.startsWith('-') ? [`${flag}=${word}`] : [flag, word]));

/** A URL is written without the parts that could hold a secret. */
function teacherFlags({ labels, model, url, name, budget, timeout }: Options): string[] {
  if (labels) return repeated('--teacher-labels', pathsOf(labels) ?? ['TEACHER']);
  if (typeof url !== 'string') return repeated('--teacher', pathsOf(model) ?? ['TEACHER']);
  const address = URL.canParse(url) ? new URL(url) : undefined;
  const given = (value: unknown) => (value === undefined ? [] : [value].map(String));
  return [
    ...['--teacher', address?.host ? address.origin + address.pathname : 'URL'],
    ...repeated('--teacher-name', given(name)),
    ...repeated('--teacher-budget', given(budget)),
    ...flagsOf('teacher.timeout', timeout),
  ];
}

function flagsOf(key: string, given: unknown): string[] {
  if (given === undefined || LEFT_OUT.includes(key)) return [];
  if (key === 'teacher') return teacherFlags(given as Options);
  if (key === 'allowHosts') return repeated('--allow-host', given as string[]);
  if (key === 'rules' && given === false) return ['--no-rules'];
  const paths = INPUTS.includes(key) ? (pathsOf(given) ?? [key.toUpperCase()]) : undefined;
  const value = paths ? (paths.length === 1 ? paths[0] : { paths }) : given;
  if (!FLAGS.includes(key) || (paths && paths.length > 1)) {
    const plain = typeof value === 'string' && /^(?!true$|false$|null$)[a-z][\w-]*$/i.test(value);
    return ['--set', `${key}=${plain ? value : JSON.stringify(value)}`];
  }
  const flag = `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
  if (typeof value === 'boolean') return value ? [flag] : [];
  const pairs = key === 'labelMap' ? Object.entries(value as Record<string, string>) : undefined;
  if (pairs?.some(([gold]) => !/^[^=]+$/.test(gold))) return ['--set', `${key}=${JSON.stringify(value)}`];
  const words = pairs?.map((pair) => pair.join('=')) ?? [value].flat().map(String);
  return repeated(flag, words);
}

export function commandLine(name: string, options: Options): string {
  const { model, data, output, ...rest } = flattened(options);
  const operand = (path: string) => (path.startsWith('-') ? `./${path}` : path);
  return [
    'acclimate',
    name,
    ...[...(pathsOf(model) ?? ['MODEL']), ...(pathsOf(data) ?? ['DATA'])].map(operand),
    ...(typeof output === 'string' ? ['-o', operand(output)] : []),
    ...Object.entries(rest).flatMap(([key, value]) => flagsOf(key, value)),
  ]
    .map(quoted)
    .join(' ');
}

/** The same call with some changes. Its outputs get `suffix`, so that the earlier ones stay. */
export function again({ command, options }: Invocation, suffix: string, changes: Options = {}) {
  const { output, report } = options;
  const changed = {
    ...options,
    output: `${typeof output === 'string' ? output.replace(/[\\/]+$/, '') : 'model'}-${suffix}`,
    report: typeof report === 'string' ? report.replace(/(\.html?)?$/i, `-${suffix}$1`) : undefined,
    ...changes,
  };
  return hasCommand(changed) ? commandLine(command, changed) : undefined;
}

/** `train` takes its gold under either of two names, and a command under one. */
export function invocationOf(command: Invocation['command'], given: object): Invocation {
  const options = given as Options;
  if (command === 'adapt') return { command, options };
  const { labelled, data = labelled, ...rest } = options;
  return { command, options: { ...rest, data } };
}
