import { bert } from './bert.js';
import type { Architecture, Head } from './blocks.js';
import { deberta } from './deberta.js';
import { distilbert } from './distilbert.js';
import { electra } from './electra.js';
import type { Family, Settings } from './family.js';
import { modernbert } from './modernbert.js';
import { camembert, roberta, xlmRoberta } from './roberta.js';

export type { Activation, Architecture, Block, Head, Parameter, StoredParameter } from './blocks.js';
export { ABSENT, crfParameters, storedParameters } from './blocks.js';
export type { Family, Settings } from './family.js';

export const FAMILIES: Family[] = [
  bert,
  distilbert,
  roberta,
  xlmRoberta,
  camembert,
  electra,
  deberta,
  modernbert,
];

export function familyOf({ model_type: type }: Pick<Settings, 'model_type'>): Family {
  return FAMILIES.find((family) => family.type === type) as Family;
}

/** From the keys of a config.json. Those that it lacks have transformers' defaults. */
export function architectureOf(settings: Pick<Settings, 'model_type'> & object, head: Head): Architecture {
  const family = familyOf(settings);
  return family.build(family.settings.parse(settings), head);
}

export function withLayers(settings: Settings, layers: number): Settings {
  return {
    ...settings,
    ...(familyOf(settings).shortened?.(settings, layers) ?? { num_hidden_layers: layers }),
  };
}
