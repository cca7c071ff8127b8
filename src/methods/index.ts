import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import { parseOptions } from '../options.js';
import { BOUNDS } from '../training/bounds.js';
import { configure, inheritedBy, type MethodConfig } from '../training/method-config.js';
import type { Settings } from '../training/resume/inherit.js';
import type { Method } from '../training/run.js';
import type { FitSettings } from '../training/settings.js';
import { auto, SAMPLE_TOKENS } from './auto/index.js';
import { CustomMethod } from './custom.js';
import { evenRate } from './later-stage.js';
import { prototypes, type PrototypesSettings } from './prototypes.js';
import { ptst, type PtstSettings } from './ptst.js';
import { withStages } from './stages.js';
import { teacherStudent, type TeacherStudentSettings } from './teacher-student.js';

interface SettingsByName {
  /** `using` runs another method inside auto's guard. */
  auto: FitSettings & { using: MethodChoice };
  ptst: PtstSettings;
  'teacher-student': TeacherStudentSettings;
  prototypes: PrototypesSettings;
}

export type MethodName = keyof SettingsByName;

/** A method's name, or its name with settings. */
export type MethodChoice =
  | MethodName
  | {
      [Name in MethodName]: { name: Name; preset?: 'paper' | undefined } & Partial<SettingsByName[Name]>;
    }[MethodName]
  | CustomMethod
  | { name: CustomMethod; [setting: string]: unknown };

const METHODS: Record<MethodName, Method> = { auto, ptst, 'teacher-student': teacherStudent, prototypes };

export const presetSchema = z.literal('paper').optional();
const choiceSchema = z.object({ method: z.enum(Object.keys(METHODS) as MethodName[]), preset: presetSchema });

const noPaper = (name: string) =>
  new AcclimateError('OPTION_INVALID', `${name} has no paper. Name a method, or leave the preset out.`);

function parseChoice(choice: unknown, outerPreset: unknown) {
  const named = typeof choice === 'object' && choice !== null && !(choice instanceof CustomMethod);
  const {
    name = 'auto',
    preset: given = outerPreset,
    ...settings
  } = (named ? choice : { name: choice }) as Record<string, unknown>;
  if (name instanceof CustomMethod) {
    if (given !== undefined) throw noPaper(name.name);
    return { method: name.method, preset: undefined, settings };
  }
  const { method, preset } = parseOptions(choiceSchema, { method: name, preset: given });
  return { method: METHODS[method], preset, settings };
}

/** A published or custom method can drift until it finds nothing, so it runs under a guard. */
function guarded(method: Method, strict: boolean): Method {
  const guardOf = ({ guard }: FitSettings) => (strict ? BOUNDS.strict : guard ? BOUNDS.collapse : undefined);
  return withStages({
    ...method,
    fit: (run, settings) =>
      method.fit({ ...run, stage: { ...run.stage, guard: guardOf(settings) } }, settings),
  });
}

/** `overrides` are further settings, such as one point of a sweep. `stored` are those of a stopped run. */
export function chooseMethod(
  choice: unknown,
  outerPreset: 'paper' | undefined,
  overrides: object = {},
  stored?: Settings,
): MethodConfig {
  const { method, preset, settings: given } = parseChoice(choice, outerPreset);
  const settings: Record<string, unknown> = { ...given, ...overrides };
  if (method !== auto)
    return configure(guarded(method, false), settings, preset, inheritedBy(method.name, stored));
  const { using, ...outer } = settings;
  const inner = parseChoice(using, preset);
  if (inner.method === auto) {
    if (inner.preset) throw noPaper('auto');
    const own = { ...inner.settings, ...outer };
    const chosen = { ...evenRate(own.labelledLearningRate), ...own };
    return configure(withStages(auto), chosen, undefined, inheritedBy('auto', stored));
  }
  const config = configure(
    guarded({ ...inner.method, defaults: { ...inner.method.defaults, sampleTokens: SAMPLE_TOKENS } }, true),
    { ...inner.settings, ...outer },
    inner.preset,
    inheritedBy('auto', stored, inner.method.name),
  );
  return { ...config, shown: { name: 'auto', settings: { using: inner.method.name, ...config.settings } } };
}
