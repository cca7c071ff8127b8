// Reads and writes config.json.
import { z } from 'zod';
import { FAMILIES, type Family, familyOf, type Head, type Settings } from '../families/index.js';
import { TASK_NAMES, type TaskName } from '../text/document.js';
import { corrupt, unsupported } from './faults.js';
import { checked, readJson } from './json.js';

const scores = z.array(z.number());
const crfSchema = z.object({
  transitions: z.array(scores),
  start_transitions: scores.optional(),
  end_transitions: scores.optional(),
});

const configSchema = z.looseObject({
  model_type: z.string().optional(),
  architectures: z.array(z.string()).nullish(),
  id2label: z.record(z.string(), z.union([z.string(), z.number()])).nullish(),
  num_labels: z.int32().nullish(),
  _num_labels: z.int32().nullish(),
  pruned_heads: z.record(z.string(), z.array(z.unknown())).nullish(),
  auto_map: z.record(z.string(), z.unknown()).nullish(),
  crf_state_dict: crfSchema.nullish(),
});
type RawConfig = z.output<typeof configSchema>;

export interface Config {
  file: string;
  encoder: Settings;
  /** What `architectures` says; `none` for a bare encoder. */
  head: TaskName | 'none' | undefined;
  /** A sequence head's labels each hold or not. */
  independent: boolean;
  /** Absent where the config has no names, or only transformers' placeholders. */
  labels: string[] | undefined;
  labelCount: number | undefined;
  /** T-NER keeps its CRF here. */
  crf: z.output<typeof crfSchema> | undefined;
  /** Like `storedConfig`'s. Every transformers that writes `dtype` also writes its version. */
  looksLikeOurs: boolean;
}

/** How transformers tells the tasks apart. */
export const HEADS: Record<TaskName, Omit<Head, 'labels'> & { className: string }> = {
  tagging: { className: 'ForTokenClassification', reads: 'tokens', independent: false },
  classification: { className: 'ForSequenceClassification', reads: 'sequence', independent: false },
  'multi-label': { className: 'ForSequenceClassification', reads: 'sequence', independent: true },
};
const MULTI_LABEL = 'multi_label_classification';

const KNOWN = FAMILIES.map(({ type }) => type).join(', ');

function familyIn(file: string, { model_type: stated, architectures }: RawConfig): Family {
  const found = FAMILIES.find(({ type, className }) =>
    stated === undefined ? architectures?.[0]?.startsWith(`${className}For`) : type === stated,
  );
  if (found) return found;
  if (stated === undefined) throw unsupported(file, `This has no "model_type". Add one of: ${KNOWN}.`);
  throw unsupported(
    file,
    `The architecture "${stated}" is not supported. Use a model of one of these families: ${KNOWN}.`,
  );
}

/** A class's name after its family's. Some configs name the class of a related family. */
const HEAD_IN_CLASS = new RegExp(
  `^(?:TF|Flax)?(?:${FAMILIES.map(({ className }) => className).join('|')})(.+)$`,
);

function headOf(file: string, { architectures }: RawConfig): Config['head'] {
  const name = architectures?.[0];
  if (name === undefined) return undefined;
  const head = HEAD_IN_CLASS.exec(name)?.[1] ?? '';
  const task = TASK_NAMES.find((each) => HEADS[each].className === head);
  if (task) return task;
  if (['Model', 'ForMaskedLM', 'ForPreTraining'].includes(head)) return 'none';
  throw unsupported(
    file,
    `The architecture "${name}" is not supported. Use a tagger, a classifier or a bare encoder of one of these families: ${KNOWN}.`,
  );
}

function refuseOtherArithmetic(file: string, raw: RawConfig): void {
  const features = {
    'relative positions': (raw.position_embedding_type ?? 'absolute') !== 'absolute',
    "a decoder's attention": raw.is_decoder === true || raw.add_cross_attention === true,
    'pruned attention heads': Object.values(raw.pruned_heads ?? {}).some((heads) => heads.length > 0),
    'quantised weights': Boolean(raw.quantization_config),
    'a regression head': raw.problem_type === 'regression',
    'code of its own': Object.keys(raw.auto_map ?? {}).some((name) => name.startsWith('AutoModel')),
  };
  for (const [feature, present] of Object.entries(features)) {
    if (present) throw unsupported(file, `A model with ${feature} is not supported. Choose one without.`);
  }
}

function labelsOf(file: string, { id2label }: RawConfig): string[] | undefined {
  const labels = Object.keys(id2label ?? {}).map((_, index) => {
    const label = id2label?.[index];
    if (label === undefined) throw corrupt(file, `"id2label" has no label ${index}.`);
    return String(label);
  });
  if (new Set(labels).size < labels.length) {
    throw unsupported(file, 'Two labels in "id2label" have the same name. Give each its own.');
  }
  // Old versions of transformers saved two placeholders, whatever the size of the head.
  return labels.every((label, index) => label === `LABEL_${index}`) ? undefined : labels;
}

export async function readConfig(file: string): Promise<Config> {
  const raw = await readJson(file, configSchema);
  const family = familyIn(file, raw);
  const head = headOf(file, raw);
  refuseOtherArithmetic(file, raw);
  const encoder = checked(file, family.settings, { ...raw, model_type: family.type });
  const labels = labelsOf(file, raw);
  return {
    file,
    encoder,
    head,
    independent: raw.problem_type === MULTI_LABEL,
    labels,
    labelCount: labels?.length ?? raw.num_labels ?? raw._num_labels ?? undefined,
    crf: raw.crf_state_dict ?? undefined,
    looksLikeOurs: raw.dtype === 'float32' && raw.transformers_version === undefined,
  };
}

export function storedConfig(encoder: Settings, task: TaskName, labels: string[]): Record<string, unknown> {
  const { className, independent } = HEADS[task];
  return {
    architectures: [familyOf(encoder).className + className],
    ...(independent && { problem_type: MULTI_LABEL }),
    ...encoder,
    dtype: 'float32',
    id2label: Object.fromEntries(labels.entries()),
    label2id: Object.fromEntries(labels.map((label, index) => [label, index])),
  };
}
