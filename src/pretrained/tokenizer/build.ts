import { AcclimateError } from '../../errors.js';
import { vocabularyOf, withoutStructuralTokens } from './added-tokens.js';
import { TokenizerInput, type TokenizerFiles } from './input.js';
import { pipelineOf, structuralIn } from './pipeline.js';
import type { TokenizerSpec } from '../types.js';

export type { TokenizerFiles } from './input.js';

/** Parses the whole vocabulary, which can take half a second: call it in a worker. */
export function buildTokenizer(files: TokenizerFiles): TokenizerSpec {
  const input = new TokenizerInput(files);
  const pipeline = pipelineOf(input);
  const [{ open, close }, structural] = [pipeline, structuralIn(pipeline)];
  const { ids, added } = vocabularyOf(input, pipeline.model, structural);

  const mismatch = (problem: string) => {
    const message = `${problem} Use the tokenizer files that the model was trained with.`;
    return new AcclimateError('MODEL_CORRUPT', message, { file: files.folder });
  };
  const idOf = (token: string) => {
    const id = ids.get(token);
    if (id === undefined) throw mismatch(`The tokenizer has no ${token} token.`);
    return id;
  };
  for (const [token, id] of ids) {
    const neverProduced = structural.includes(token) && token !== open && token !== close;
    if (id >= files.vocabulary && !neverProduced) {
      throw mismatch(`The tokenizer gives the id ${id}, but the model has only ${files.vocabulary} tokens.`);
    }
  }

  const json = JSON.stringify({
    version: '1.0',
    truncation: null,
    padding: null,
    normalizer: pipeline.normalizer,
    pre_tokenizer: pipeline.pre_tokenizer,
    post_processor: null,
    decoder: null,
    ...withoutStructuralTokens(pipeline.model, added, structural),
  });
  return { json, open: idOf(open), close: idOf(close), size: ids.size };
}
