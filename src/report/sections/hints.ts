import { formatWordList } from '../../formats/index.js';
import { TASKS } from '../../tasks/index.js';
import { count } from '../../text/display.js';
import type { Report } from '../../training/report.js';
import { again, type Invocation } from '../commands.js';
import type { HintWord } from '../hint-words.js';
import { html } from '../html.js';
import { windowOn } from '../quotes.js';
import { commandBlock, folded, labelOf, quote, type Section, table } from './parts.js';

const LONGEST_EXAMPLE = 90;

export function hintsSection(report: Report, call: Invocation, words: HintWord[]): Section {
  const section = { id: 'hints', title: 'Words worth a hint', basis: 'signal' } as const;
  if (words.length === 0) return { ...section, body: html`<p>No word stands out as doubtful.</p>` };
  const rows = words.map(({ phrase, answers, example: { text, start, end } }) => [
    html`<bdi>${phrase}</bdi>`,
    answers.map(([label, times], index) => [index > 0 && ', ', labelOf(label), `\u00a0×${count(times)}`]),
    quote(text, windowOn(text, { start, end }, LONGEST_EXAMPLE), [{ start, end, kind: 'same' }]),
  ]);
  // The labels are left empty, since a guess that nobody confirmed would teach the model its own mistakes.
  const list = formatWordList(words.map(({ phrase }) => ({ phrase, label: '' })));
  const { hints = 'hints.csv' } = call.options;
  const keep = call.options.hints === undefined ? 'Save them as hints.csv' : 'Add them to your hints';
  const starter = html`<p>
      Fill in the rows that you are sure of, and delete the rest. ${keep}, and run again.
    </p>
    <pre class="list">${list}</pre>
    ${commandBlock(again(call, 'hinted', { hints }))}`;
  const body = html`<p>${TASKS[report.task].words.hints}</p>
    ${table('words', ['phrase', 'the model says', 'for example'], rows)}
    ${folded('As a list of hints', starter)}`;
  return { ...section, body };
}
