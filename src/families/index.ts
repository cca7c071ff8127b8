import { bert } from './bert.js';
import { deberta } from './deberta.js';
import { distilbert } from './distilbert.js';
import { electra } from './electra.js';
import type { Family } from './family.js';
import { modernbert } from './modernbert.js';
import { camembert, roberta, xlmRoberta } from './roberta.js';

export type { Architecture, Head, Parameter } from './blocks.js';
export type { Family, Settings } from './family.js';

export const FAMILIES: Family[] = [bert, distilbert, roberta, xlmRoberta, camembert, electra, deberta, modernbert];
