// What the sections are built from.
import type { Range } from '../../text/document.js';
import { type Content, html } from '../html.js';

export interface Section {
  id: string;
  title: string;
  /** Whether it rests on gold. */
  basis?: 'measured' | 'signal';
  body: Content;
}

export interface Mark extends Range {
  kind: 'before' | 'after' | 'same';
  label?: string;
  score?: number;
}

export const labelOf = (label: string | undefined) =>
  label === undefined ? html`<i>no entity</i>` : html`<bdi class="label">${label}</bdi>`;

/** Each flag stays on one line with its value, and a click selects the whole command. */
export function commandBlock(command: string | undefined): Content {
  const words = command?.split(/(?<= )(?=-)/).map((word) => html`<span>${word}</span>`);
  return words && html`<pre class="command">${words}</pre>`;
}

export function folded(title: string, body: Content): Content {
  return html`<details>
    <summary>${title}</summary>
    ${body}
  </details>`;
}

/** The first column names the row. `kind` is a class of the style sheet. */
export function table(kind: string, heads: Content[], rows: Content[][]): Content {
  const rowOf = ([name, ...cells]: Content[]) =>
    html`<tr>
      <th scope="row">${name}</th>
      ${cells.map((cell) => html`<td>${cell}</td>`)}
    </tr>`;
  return html`<div class="scroll">
    <table class="${kind}">
      <thead>
        <tr>
          ${heads.map((head) => html`<th scope="col">${head}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows.map(rowOf)}
      </tbody>
    </table>
  </div>`;
}

/** A window of a text, with those of the marks that reach into it. They are in order and apart. */
export function quote(text: string, window: Range, marks: Mark[]): Content {
  const pieces: Content[] = [window.start > 0 && '… '];
  let done = window.start;
  for (const { kind, label, score, ...range } of marks) {
    const [start, end] = [Math.max(range.start, done), Math.min(range.end, window.end)];
    if (start >= end) continue;
    const tag = label !== undefined && html`<small title="${score?.toFixed(2)}">${label}</small>`;
    pieces.push(text.slice(done, start), html`<mark class="${kind}">${text.slice(start, end)}${tag}</mark>`);
    done = end;
  }
  pieces.push(text.slice(done, window.end), window.end < text.length && ' …');
  return html`<span class="quote" dir="auto">${pieces}</span>`;
}
