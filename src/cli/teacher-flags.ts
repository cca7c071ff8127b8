// The flags that name a teacher, for every command that takes one.
import { Option } from 'commander';
import { AcclimateError } from '../errors.js';
import { parseNumber } from './flags.js';
import { goldFlag } from './gold-flags.js';

/** With a colon in its first part, as neither a hub name nor a usual path has. A drive's letter is no scheme. */
const ADDRESS = /^[^/\\:]{2,}:|^\[/;

export interface TeacherFlags {
  teacher?: string;
  teacherLabels?: string | { paths: string[] };
  teacherName?: string;
  teacherBudget?: number;
  allowHost?: string[];
}

export const teacherFlags = () => [
  new Option(
    '--teacher <url|model>',
    'labels the text: an OpenAI-compatible endpoint, or another model',
  ).conflicts('teacherLabels'),
  goldFlag('teacher-labels', 'text that a teacher has labelled already'),
  new Option('--teacher-name <name>', "the endpoint's model (default: its only one)"),
  new Option('--teacher-budget <count>', 'the most requests to the endpoint (default: 500)').argParser(
    parseNumber,
  ),
  new Option(
    '--allow-host <name>',
    'a host besides this machine that may be sent text; may be repeated',
  ).argParser((host, earlier: string[] | undefined) => [...(earlier ?? []), host]),
  new Option('--guidelines <file>', 'tells the language model how to label'),
];

/** Makes a call's options from the other flags with `optionsOf`, and lays the teacher's flags over them. */
export async function withTeacherFlags<Others extends object>(
  {
    teacher,
    teacherLabels,
    teacherName: name,
    teacherBudget: budget,
    allowHost,
    ...others
  }: TeacherFlags & Others,
  optionsOf: (others: Omit<Others, keyof TeacherFlags>) => Promise<Record<string, unknown>>,
): Promise<Record<string, unknown>> {
  const options = await optionsOf(others);
  if (allowHost) options.allowHosts = allowHost;
  const earlier = Object(options.teacher) as object;
  // A new address keeps the endpoint's other settings.
  const settings = 'labels' in earlier || 'model' in earlier ? {} : earlier;
  if (teacherLabels !== undefined) options.teacher = { labels: teacherLabels };
  if (teacher !== undefined)
    options.teacher = ADDRESS.test(teacher) ? { ...settings, url: teacher } : { model: teacher };
  if (name === undefined && budget === undefined) return options;
  const endpoint = Object(options.teacher) as object;
  if (!('url' in endpoint)) {
    const message = `--teacher-${name === undefined ? 'budget' : 'name'} is for an endpoint. Give its address, as in --teacher http://127.0.0.1:8080/v1.`;
    throw new AcclimateError('OPTION_INVALID', message);
  }
  return {
    ...options,
    teacher: { ...endpoint, ...(name !== undefined && { name }), ...(budget !== undefined && { budget }) },
  };
}
