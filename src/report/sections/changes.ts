import { count, counted } from '../../text/display.js';
import type { Document, Span } from '../../text/document.js';
import { namesIn } from '../../text/labels.js';
import type { Report } from '../../training/report.js';
import { absentFrom, type Changes, spanChanges } from '../changes.js';
import { type Content, html } from '../html.js';
import { type Classified, overlap, type Tagged, windowOn } from '../quotes.js';
import { unitOf } from '../verdict.js';
import { folded, labelOf, type Mark, quote, type Section } from './parts.js';

export const LONGEST_QUOTE = 400;
const LONGEST_ID = 120;
const UNFOLDED = 8;
const MOST_KINDS = 12;

export function placeOf({ id, origin }: Document): Content {
  const name = String(id).replace(/^\d+$/, 'id $&');
  const { end } = windowOn(name, { start: 0, end: 0 }, LONGEST_ID);
  const line = origin.line !== undefined && `, line ${origin.line}`;
  return html`<bdi>${name.slice(0, end)}${end < name.length && '…'}</bdi>${line}`;
}

export function changedSentence(sentence: Tagged): Content {
  const { document, text, before, after } = sentence;
  const changes = spanChanges(sentence);
  const window = windowOn(text, changes[0], LONGEST_QUOTE);
  const unseen = changes.filter((change) => !overlap(change, window)).length;
  const side = (kind: 'before' | 'after', own: Span[], others: Span[]) => {
    const changed = new Set(absentFrom(others, own));
    const marks = own.map((span): Mark => ({ ...span, kind: changed.has(span) ? kind : 'same' }));
    return html`<dt>${kind}</dt>
      <dd>${quote(text, window, marks)}</dd>`;
  };
  return html`<li>
    <cite>${placeOf(document)}${unseen > 0 && `; ${counted(unseen, 'more change')} further on`}</cite>
    <dl>${side('before', before, after)}${side('after', after, before)}</dl>
  </li>`;
}

export function changedInput({ document, text, focus, before, after }: Classified): Content {
  const window = windowOn(text, focus ?? { start: 0, end: 0 }, LONGEST_QUOTE);
  const answer = (kind: string, said: Classified['after']) => {
    const marks = namesIn(said).map(
      (label) =>
        html`<mark class="${kind}">${labelOf(label)}<small>${said.scores[label].toFixed(2)}</small></mark> `,
    );
    return marks.length > 0 ? marks : 'none';
  };
  return html`<li>
    <cite>${placeOf(document)}</cite>
    <dl>
      <dt>text</dt>
      <dd>${quote(text, window, focus ? [{ ...focus, kind: 'same' }] : [])}</dd>
      <dt>${'label' in after ? 'class' : 'labels'}</dt>
      <dd>${answer('before', before)} → ${answer('after', after)}</dd>
    </dl>
  </li>`;
}

function kindsOf({ kinds }: Changes<unknown>): Content {
  const items = kinds.slice(0, MOST_KINDS).map(({ from, to, count: times }) => {
    const change = from === to ? [labelOf(from), ', other bounds'] : [labelOf(from), ' → ', labelOf(to)];
    return html`<li><b>${count(times)}</b> ${change}</li>`;
  });
  const rest = kinds.slice(MOST_KINDS).reduce((total, kind) => total + kind.count, 0);
  return html`<ul class="kinds">
    ${items}${rest > 0 && html`<li><b>${count(rest)}</b> of other kinds</li>`}
  </ul>`;
}

export function changesSection<Row>(
  report: Report,
  changes: Changes<Row>,
  show: (row: Row) => Content,
  sampled: boolean,
): Section {
  const { total, shown } = changes;
  const section = { id: 'changes', title: 'What changed', basis: 'signal' } as const;
  const scope =
    sampled &&
    html`<p>The corpus is large, so this section and the hints are of a sample of its documents.</p>`;
  if (total === 0)
    return {
      ...section,
      body: html`${scope}
        <p>No prediction on your text changed.</p>`,
    };
  const list = (rows: Row[]) =>
    html`<ol class="changes">
      ${rows.map(show)}
    </ol>`;
  // The few in view are spaced evenly too.
  const stride = Math.ceil(shown.length / UNFOLDED);
  const [open, rest] = [true, false].map((wanted) =>
    shown.filter((_, index) => (index % stride === 0) === wanted),
  );
  const hidden = total - shown.length;
  const remainder = `${counted(hidden, `more changed ${unitOf(report)}`)} ${hidden === 1 ? 'is' : 'are'} not shown.`;
  const body = html`${scope}
    <p>
      Predictions changed in ${counted(total, unitOf(report))}. Reading a few is the quickest check that needs
      no labels.
    </p>
    ${kindsOf(changes)} ${list(open)} ${rest.length > 0 && folded(`${rest.length} more`, list(rest))}
    ${hidden > 0 && html`<p class="remainder">${remainder} Those above are spaced evenly through the text.</p>`}`;
  return { ...section, body };
}
