import { argilla } from './argilla.js';
import { dataturks } from './dataturks.js';
import { doccano, oldDoccano } from './doccano.js';
import { labelStudio, labelStudioShort } from './label-studio.js';
import { prodigy } from './prodigy.js';
import { sheet } from './sheet.js';

/** The first that wrote a row reads it. */
export const TOOLS = [sheet, labelStudio, labelStudioShort, prodigy, argilla, dataturks, oldDoccano, doccano];

/** The keys that they read, for a reader that must choose its columns. */
export const TOOL_KEYS =
  /^(ents|entities|cats|answer|accept|_view_id|_is_binary|_input_hash|fields|responses|status)$|\.responses(\.status)?$/;
