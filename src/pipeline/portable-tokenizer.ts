// transformers fills in what a tokenizer's files leave out from its class. transformers.js needs it written down.
import { formatJson, parseJson } from '../checkpoint/json.js';
import { storedTokenizerFiles } from '../checkpoint/tokenizer-files.js';
import { addedTokens } from '../checkpoint/tokenizer/added-tokens.js';
import { type TokenizerFiles, TokenizerInput } from '../checkpoint/tokenizer/input.js';
import { idsOf, type Pipeline, pipelineOf, rolesFor } from '../checkpoint/tokenizer/pipeline.js';

const SETTINGS_FILE = 'tokenizer_config.json';

/** A tokenizer.json from vocab.txt, or from vocab.json and merges.txt. */
function serialize(input: TokenizerInput, { open, close, structural, ...stages }: Pipeline): string {
  const ids = idsOf(stages.model);
  const added = addedTokens(input, ids, structural);
  for (const { content, id } of added) ids.set(content, id);
  const brackets = { cls: [open, ids.get(open)], sep: [close, ids.get(close)] };
  const ends =
    stages.model.type === 'WordPiece'
      ? {
          post_processor: { ...brackets, type: 'BertProcessing' },
          decoder: { type: 'WordPiece', prefix: '##', cleanup: true },
        }
      : {
          post_processor: { ...stages.pre_tokenizer, ...brackets, type: 'RobertaProcessing' },
          decoder: stages.pre_tokenizer,
        };
  return JSON.stringify({ version: '1.0', added_tokens: added, ...stages, ...ends });
}

export function portableFiles(files: TokenizerFiles, maxTokens: number): Record<string, Uint8Array | string> {
  const input = new TokenizerInput(files);
  const pipeline = pipelineOf(input);
  const stored = storedTokenizerFiles(files);
  const roles = Object.entries(rolesFor(input, pipeline.open)).filter(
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
