import { z } from 'zod';
import {
  type Data,
  dataSchema,
  type InputOptions,
  inputShape,
  readAll,
  readOptionsOf,
} from '../formats/index.js';
import { type Evaluation, Evaluator } from '../model/evaluator.js';
import { modelSchema, withAnyModel } from '../model/lend.js';
import type { Model } from '../model/model.js';
import { type LoadOptions, loadShape, minScoreSchema } from '../model/options.js';
import { predictDocuments } from '../model/predict.js';
import { parseOptions } from '../options.js';
import { type Decoder, DECODERS } from '../pipeline/backend.js';
import { type ScoreOptions, scoreShape } from '../scoring/index.js';

export interface EvaluateOptions extends LoadOptions, ScoreOptions, InputOptions {
  model: string | Model;
  /** With gold labels. */
  data: Data;
  decoder?: Decoder | undefined;
  /** What scores under it is left out, and so missed if it was right. */
  minScore?: number | undefined;
}

const schema = z.strictObject({
  model: modelSchema,
  data: dataSchema,
  decoder: z.enum(DECODERS).optional(),
  minScore: minScoreSchema,
  ...inputShape,
  ...scoreShape,
  ...loadShape,
});

/** Predicts on labelled data, and scores the predictions. */
export async function evaluate(options: EvaluateOptions): Promise<Evaluation> {
  const { model, data, decoder, minScore, ...rest } = parseOptions(schema, options);
  const { signal, onProgress } = rest;
  const warnings: string[] = [];
  const onWarning = (message: string) => void warnings.push(message);
  // All gold is read first, so that a fault in it costs no work and progress has a total.
  const reading = { ...readOptionsOf(rest), onWarning };
  const documents = await readAll(data, reading);
  reading.named.check();

  return withAnyModel(model, rest, async (state) => {
    const evaluator = new Evaluator(state, rest, minScore);
    await state.task.checkGold?.(documents, state.reader, onWarning, signal);
    let total = 0;
    for await (const { text } of evaluator.wanted(documents)) total += text.length;
    const rows = predictDocuments(state, evaluator.wanted(documents), {
      decoder,
      total,
      signal,
      onProgress,
      onWarning,
    });
    for await (const row of rows) evaluator.add(row);
    const result = evaluator.result();
    return { ...result, warnings: [...warnings, ...result.warnings] };
  });
}
