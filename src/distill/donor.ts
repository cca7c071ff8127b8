// The encoder that a student is cut from, and the student that is made of it.
//
// A student reads with its teacher's tokenizer. So it keeps letter case, units and markers, each of the teacher's logits
// is a target as it stands, and the teacher's CRF and rules fit it. The donor's table of words is respelled to suit.
import type { EngineScope, Handle } from '../engine/index.js';
import { AcclimateError } from '../errors.js';
import { type Architecture, withLayers } from '../families/index.js';
import { type ModelState, weightsOf } from '../model/state.js';
import { sum } from '../numbers.js';
import { architectureFor, type ModelSpec, readModel } from '../pretrained/index.js';
import type { Spelling } from '../pretrained/tokenizer/spelling.js';
import type { Control } from '../progress.js';
import { headFor } from '../workspace/label-set.js';

/** In the order in which they are tried: English, and then fifty languages. */
const SMALL_ENCODERS = [
  'sentence-transformers/all-MiniLM-L6-v2',
  'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2',
];
const THEIR_WIDTH = 384;
/** An encoder suits a text if it has this share of the text's tokens whole. */
const COVERED = 0.88;

export interface Donor {
  spec: ModelSpec;
  model: Handle<'model'>;
  spelling: Spelling;
}

async function specOf(name: string, teacher: ModelState, control: Control): Promise<ModelSpec> {
  return readModel(name, { ...control, newHead: headFor(teacher.task, undefined) });
}

async function smallEncoder(name: string, teacher: ModelState, control: Control): Promise<ModelSpec> {
  return specOf(name, teacher, control).catch((cause: unknown) => {
    if (!(cause instanceof AcclimateError) || cause.code === 'ABORTED') throw cause;
    const message = `${cause.message} That is the default student. For the teacher's own layers, which need no download, name the teacher as --student (student).`;
    throw new AcclimateError(cause.code, message, { cause });
  });
}

/** `tokens` are a sample of the user's text. `scope` owns the weights. */
export async function findDonor(
  scope: EngineScope,
  teacher: ModelState,
  name: string | undefined,
  tokens: Int32Array,
  control: Control,
): Promise<Donor> {
  const spelled = async (spec: ModelSpec) => ({
    spec,
    spelling: await teacher.reader.tokenizer.spell(spec.tokenizer),
  });
  const loaded = async (found: Omit<Donor, 'model'>) => {
    const { architecture, weights } = found.spec;
    return {
      ...found,
      model: await scope.make('loadModel', { architecture, weights, device: teacher.device, seed: 0 }),
    };
  };
  if (name !== undefined) return loaded(await spelled(await specOf(name, teacher, control)));
  for (const each of teacher.spec.architecture.hidden > THEIR_WIDTH ? SMALL_ENCODERS : []) {
    const found = await spelled(await smallEncoder(each, teacher, control));
    if (sum(tokens.map((token) => found.spelling.whole[token])) >= COVERED * tokens.length)
      return loaded(found);
  }
  return { ...(await spelled(teacher.spec)), model: weightsOf(teacher) };
}

/** What follows the last layer, such as ModernBERT's final norm, keeps its name in a file whatever their number. */
function counterpartsIn(
  { parameters }: Architecture,
  other: Architecture,
  isWanted: (name: string) => boolean,
) {
  const keyOf = ({ name, stored }: Architecture['parameters'][number]) => stored ?? name;
  const names = new Map(other.parameters.map((parameter) => [keyOf(parameter), parameter.name]));
  return parameters.flatMap((parameter) => {
    const from = names.get(keyOf(parameter));
    return from && !parameter.whole && isWanted(parameter.name) ? [{ name: parameter.name, from }] : [];
  });
}

const isEncoders = (name: string) => !/^(head|crf)\./.test(name);

/** The donor's first layers under a new head. `scope` owns the weights, and the rest is the teacher's. */
export async function studentOf(
  scope: EngineScope,
  teacher: ModelState,
  donor: Donor,
  { layers, seed }: { layers: number; seed: number },
): Promise<ModelState> {
  const { spec, task } = teacher;
  const { pad_token_id: padding } = spec.encoder;
  const encoder = {
    ...withLayers(donor.spec.encoder, layers),
    vocab_size: spec.architecture.vocabulary,
    tokenizer_class: spec.tokenizer.defaultClass,
    // RoBERTa counts its positions from its own.
    ...(donor.spec.architecture.firstPosition === 0 && { pad_token_id: padding }),
  };
  const architecture = architectureFor({ encoder }, task.name, spec.labels.length);
  const copied = (model: Handle<'model'>, from: Architecture, isWanted: (name: string) => boolean) =>
    counterpartsIn(architecture, from, isWanted).map((copy) => ({ ...copy, model }));
  const copies = [
    ...copied(donor.model, donor.spec.architecture, (name) => isEncoders(name) && name !== 'embeddings.word'),
    ...copied(weightsOf(teacher), spec.architecture, (name) => name.startsWith('crf.')),
  ];
  const words = { ...donor.spelling, model: donor.model };
  const model = await scope.make('deriveModel', { architecture, copies, words, seed });
  return {
    ...teacher,
    spec: { ...spec, encoder, architecture, members: [] },
    network: { ...teacher.network, members: [{ model, group: 0 }], sharedDepth: 0 },
  };
}
