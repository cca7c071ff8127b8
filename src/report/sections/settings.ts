import { duration } from '../../text/display.js';
import type { Report } from '../../training/report.js';
import { again, type Invocation, placeholders } from '../commands.js';
import { type Fact, factsOf } from '../facts.js';
import { type Content, html } from '../html.js';
import { commandBlock, type Section } from './parts.js';

function list(kind: string, facts: Fact[]): Content {
  const item = ([name, value]: Fact) =>
    html`<div>
      <dt>${name}</dt>
      <dd>${value}</dd>
    </div>`;
  return html`<dl class="${kind}">${facts.map(item)}</dl>`;
}

export function settingsSection(report: Report, call: Invocation): Section {
  const { model, revision } = call.options;
  // A hub model's branch may move on, and its commit will not.
  const pinned = typeof model === 'string' ? (report.source.revision ?? revision) : undefined;
  const command = again(call, 'again', { revision: pinned, seed: report.seed });
  const missing = placeholders(call.options);
  const advice = [
    'Run this in the same folder. The same version, machine and number of threads give the same model.',
    missing.length > 0 && ` For ${missing.join(', ')}, name a path to what the program passed from memory.`,
  ];
  const settings = Object.entries(report.settings).map(([name, value]): Fact => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  const body = html`<p>
      ${command ? advice : 'The method or the teacher is defined in a program, so no command repeats this run.'}
    </p>
    ${commandBlock(command)} ${list('facts', [...factsOf(report), ['time', duration(report.seconds.total)]])}
    <h3>Every setting</h3>
    ${list('settings', settings)}`;
  return { id: 'settings', title: 'Repeat this run', body };
}
