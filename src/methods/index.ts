import { z } from 'zod';
import { AcclimateError } from '../errors.js';
import { parseOptions } from '../options.js';
import { type Recipe, recipeOf } from '../training/recipe.js';
import type { Method } from '../training/run.js';
import { prototypes, type PrototypesSettings } from './prototypes.js';
import { ptst, type PtstSettings } from './ptst.js';
import { teacherStudent, type TeacherStudentSettings } from './teacher-student.js';

interface SettingsByName {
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
    }[MethodName];

const METHODS: Record<MethodName, Method> = { ptst, 'teacher-student': teacherStudent, prototypes };
const NAMES = Object.keys(METHODS) as MethodName[];

export const presetSchema = z.literal('paper').optional();
const choiceSchema = z.object({ method: z.enum(NAMES), preset: presetSchema });

/** `overrides` are further settings, such as one point of a sweep. */
export function chooseRecipe(
  choice: unknown,
  outerPreset: 'paper' | undefined,
  overrides: object = {},
): Recipe {
  const given = (typeof choice === 'object' && choice !== null ? choice : { name: choice }) as Record<
    string,
    unknown
  >;
  const { name, preset: ownPreset = outerPreset, ...settings } = given;
  if (name === undefined) {
    throw new AcclimateError('OPTION_INVALID', `Name a method with --method (method): ${NAMES.join(', ')}.`);
  }
  const { method, preset } = parseOptions(choiceSchema, { method: name, preset: ownPreset });
  return recipeOf(METHODS[method], { ...settings, ...overrides }, preset);
}
