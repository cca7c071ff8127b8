// transformers fills in what a tokenizer's files leave out from its class. transformers.js needs it written down.
import { formatJson, parseJson } from '../json.js';
import { storedTokenizerFiles } from './files.js';
import { vocabularyOf } from './added-tokens.js';
import { type TokenizerFiles, TokenizerInput } from './input.js';
import { metaspace, type Pipeline, pipelineOf, structuralIn } from './pipeline.js';

const SETTINGS_FILE = 'tokenizer_config.json';

/** A tokenizer.json, for a model that came without one. */
function serialize(input: TokenizerInput, pipeline: Pipeline): string {
  const { open, close, roles, ...stages } = pipeline;
  const { ids, added } = vocabularyOf(input, stages.model, structuralIn(pipeline));
  const brackets = { cls: [open, ids.get(open)], sep: [close, ids.get(close)] };
  const ends =
    stages.model.type === 'BPE'
      ? {
          post_processor: { ...stages.pre_tokenizer, ...brackets, type: 'RobertaProcessing' },
          decoder: stages.pre_tokenizer,
        }
      : {
          post_processor: { ...brackets, type: 'BertProcessing' },
          decoder:
            stages.model.type === 'Unigram'
              ? metaspace('always')
              : { type: 'WordPiece', prefix: '##', cleanup: true },
        };
  return JSON.stringify({ version: '1.0', added_tokens: added, ...stages, ...ends });
}

export function portableFiles(files: TokenizerFiles, maxTokens: number): Record<string, Uint8Array | string> {
  const input = new TokenizerInput(files);
  const pipeline = pipelineOf(input);
  const stored = storedTokenizerFiles(files);
  const roles = Object.entries(pipeline.roles).filter(
    ([role]) => pipeline.model.type !== 'WordPiece' || !['bos', 'eos'].includes(role),
  );
  const settings = {
    tokenizer_class: files.defaultClass,
    ...(SETTINGS_FILE in stored && (parseJson(SETTINGS_FILE, Buffer.from(stored[SETTINGS_FILE])) as object)),
    ...Object.fromEntries(roles.map(([role, token]) => [`${role}_token`, token])),
    model_max_length: maxTokens,
  };
  return {
    ...stored,
    'tokenizer.json': files.contents['tokenizer.json'] ?? serialize(input, pipeline),
    [SETTINGS_FILE]: formatJson(settings),
  };
}
