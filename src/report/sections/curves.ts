import { duration, points } from '../../text/display.js';
import type { EpochReport, MemberReport, Report } from '../../training/report.js';
import { type Content, html } from '../html.js';
import { membersOf } from '../verdict.js';
import { folded, type Section, table } from './parts.js';
import { acrossAxis, BOX, figure, rateDomain, upAxis } from './plot.js';

type Member = Pick<MemberReport, 'epochs' | 'keptEpoch' | 'seed'>;

const MEASURES = [
  { key: 'loss', title: 'Training loss', scale: 1, note: 'How well it fits its targets, right or wrong.' },
  { key: 'devF1', title: 'Dev F1', scale: 100, note: 'Measured on the dev set after each epoch.' },
  {
    key: 'signal',
    title: 'Label-free signal, %',
    scale: 100,
    note: 'Agreement with the source, or with its corrected labels.',
  },
] as const;

const MOST_DOTS = 30;
/** The style sheet has this many colours for lines. */
const COLOURS = 6;

function plot(members: Member[], { key, title, scale, note }: (typeof MEASURES)[number]): Content {
  const lines = members.map(({ epochs }) =>
    epochs.flatMap(({ stage, [key]: value }, index) =>
      value === undefined ? [] : [{ stage, epoch: index + 1, value: scale * value }],
    ),
  );
  const values = lines.flat().map(({ value }) => value);
  if (values.length === 0) return undefined;
  const last = Math.max(...members.map(({ epochs }) => epochs.length));
  const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  const x = acrossAxis([0.5, last + 0.5]);
  const y = upAxis(key === 'loss' ? [Math.min(0, low), high || 1] : rateDomain(values));
  const [across, up] = [x, y].map((axis) => (value: number) => axis(value).toFixed(1));

  const starts = ({ stage }: EpochReport, index: number, all: EpochReport[]) =>
    index > 0 &&
    stage !== all[index - 1].stage &&
    html`<path class="zero" d="M${across(index + 0.5)} 6V${BOX.bottom}" />
      <text x="${across(index + 0.5)}" dx="5" y="14">${stage}</text>`;
  const line = (own: (typeof lines)[number], member: number) => {
    // Each stage has a loss of its own, so the line breaks between them.
    const path = own.map(
      ({ stage, epoch, value }, index) =>
        `${index > 0 && stage === own[index - 1].stage ? 'L' : 'M'}${across(epoch)} ${up(value)}`,
    );
    const dot = ({ epoch, value }: (typeof own)[number]) => {
      const kept = epoch === members[member].keptEpoch;
      if (!kept && last > MOST_DOTS) return undefined;
      return html`<circle
        class="${kept && 'kept'}"
        cx="${across(epoch)}"
        cy="${up(value)}"
        r="${kept ? 5 : 2.5}"
      />`;
    };
    return html`<g class="line colour-${member % COLOURS}"><path d="${path}" />${own.map(dot)}</g>`;
  };

  const ticks = x.ticks(Math.min(last, 8)).filter(Number.isInteger);
  const stages = members.length === 1 && members[0].epochs.map(starts);
  return figure({ title, note, by: 'epoch', x, y, ticks }, [stages, lines.map(line)]);
}

function figures(members: Member[]): Content {
  const rate = (value: number | undefined) => (value === undefined ? '' : points(value));
  const rows = members.flatMap(({ epochs, keptEpoch }, member) =>
    epochs.map(({ stage, loss, devF1, signal, seconds }, index) => [
      `${members.length > 1 ? `member ${member}, ` : ''}epoch ${index + 1}${index + 1 === keptEpoch ? ' (kept)' : ''}`,
      ...[stage, loss.toPrecision(4), rate(devF1), rate(signal), duration(seconds)],
    ]),
  );
  return folded('The figures', table('figures', ['', 'stage', 'loss', 'dev F1', 'signal', 'time'], rows));
}

export function curvesSection(report: Report): Section | undefined {
  const members: Member[] = membersOf(report);
  if (members.every(({ epochs }) => epochs.length === 0)) return undefined;
  const kept = ({ keptEpoch }: Member) => (keptEpoch === 0 ? "the source's weights" : `epoch ${keptEpoch}`);
  const key = (member: Member, index: number) =>
    html`<li class="colour-${index % COLOURS}">member ${index}: seed ${member.seed}, ${kept(member)}</li>`;
  const legend =
    members.length > 1
      ? html`<p>Each member was trained apart. A ring marks the epoch that it kept.</p>
          <ul class="legend">
            ${members.map(key)}
          </ul>`
      : html`<p>The run kept ${kept(report)}${report.keptEpoch > 0 && ', which has a ring'}.</p>`;
  const body = html`${legend}
    <div class="plots">${MEASURES.map((measure) => plot(members, measure))}</div>
    ${figures(members)}`;
  return { id: 'curves', title: 'Training', body };
}
