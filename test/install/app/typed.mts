// Compiled both as an ES module and as CommonJS. Each expected error shows that a type is not `any`.
import {
  AcclimateError,
  adapt,
  distill,
  type ErrorCode,
  evaluate,
  load,
  type PredictOptions,
  type Span,
  teach,
} from 'acclimate';
import { defineMethod } from 'acclimate/experimental';

export async function spansAndF1(): Promise<[Span[] | undefined, number]> {
  const { model } = await adapt({ model: 'model', task: 'tagging', data: ['Rain.'], method: 'ptst' });
  const [prediction] = await model.predict(['Rain.']);
  const { f1 } = await evaluate({ model, data: 'gold.conll' });
  // @ts-expect-error: a tagger's prediction has no label
  prediction?.label;
  return [prediction?.spans, f1];
}

export async function asInTheReadme(): Promise<Span[] | undefined> {
  const { model } = await adapt({ model: 'dslim/bert-base-NER', data: 'notes/', output: 'adapted/' });
  const [{ spans }] = await model.predict(['saw amina in nairobi lol']);
  await using small = (await distill({ model, data: 'notes/' })).model;
  await using lesson = await teach({ model: small, data: 'notes/', output: 'lesson/' });
  await lesson.settled();
  return small.kind === 'tagger' ? (await small.predict('Rain.')).spans.slice(1) : spans;
}

export async function classOf(): Promise<string> {
  const model = await load('model', { task: 'classification' });
  const options: PredictOptions = {};
  // @ts-expect-error: with a minScore there may be no class
  const cut: string = (await model.predict('Rain.', { minScore: 0.8 })).label;
  await (await load('model')).predict(['Rain.'], { minScore: 0.8 });
  return cut + (await model.predict('Rain.', options)).label;
}

export const codeOf = (error: unknown): ErrorCode | false => error instanceof AcclimateError && error.code;

// @ts-expect-error: there is no such method
void adapt({ model: 'model', data: 'notes', method: 'guess' });
// @ts-expect-error: a name is a string
void load(1);
// @ts-expect-error: a definition is an object
defineMethod(1);
