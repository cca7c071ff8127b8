// The report as one HTML page. It has no script and names no other file, and its policy forbids both.
import type { ListedPhrase } from '../formats/index.js';
import type { Segmenting } from '../pipeline/segments.js';
import { counted } from '../text/display.js';
import type { Quoted } from '../training/evidence.js';
import type { Report } from '../training/report.js';
import type { QuotedSlip } from '../training/validation/slips.js';
import { version } from '../version.js';
import { classChanges, findChanges, spanChanges } from './changes.js';
import type { Invocation } from './commands.js';
import { classifierHintWords, taggerHintWords } from './hint-words.js';
import { html, TITLE } from './html.js';
import { classifiedIn, taggedIn } from './quotes.js';
import { changedInput, changedSentence, changesSection } from './sections/changes.js';
import { countsSection } from './sections/counts.js';
import { curvesSection } from './sections/curves.js';
import { hintsSection } from './sections/hints.js';
import type { Section } from './sections/parts.js';
import { scoresSection } from './sections/scores.js';
import { settingsSection } from './sections/settings.js';
import { summary } from './sections/summary.js';
import { teacherSection } from './sections/teacher.js';
import { tradeoffSection } from './sections/tradeoff.js';
import { validationSection } from './sections/validation.js';
import { STYLE } from './style.js';
import { unitOf, verdictOf } from './verdict.js';

export interface Subject {
  report: Report;
  call: Invocation;
  /** On the text that was trained on. `train` has none. */
  predictions: Quoted | undefined;
  slips: QuotedSlip[];
  reader: Segmenting;
  hints: readonly ListedPhrase[];
}

async function quotingSections({ report, call, predictions, reader, hints }: Subject) {
  if (!predictions) return {};
  const { sampled } = predictions;
  const hinted = hints.map(({ phrase }) => phrase);
  if (reader.units) {
    const sentences = () => taggedIn(predictions, reader);
    return {
      changes: changesSection(report, await findChanges(sentences(), spanChanges), changedSentence, sampled),
      hints: hintsSection(report, call, await taggerHintWords(sentences, hinted)),
    };
  }
  const inputs = () => classifiedIn(predictions, reader);
  return {
    changes: changesSection(report, await findChanges(inputs(), classChanges), changedInput, sampled),
    hints: hintsSection(report, call, await classifierHintWords(inputs(), hinted)),
  };
}

function sectionOf({ id, title, basis, body }: Section) {
  return html`<section id="${id}">
    <h2>${title} ${basis && html`<span class="basis ${basis}">${basis}</span>`}</h2>
    ${body}
  </section>`;
}

export async function pageOf(subject: Subject): Promise<string> {
  const { report, call, slips } = subject;
  const { source, method, members, corpus } = report;
  const verdict = verdictOf(report);
  const { changes, hints } = await quotingSections(subject);
  const sections = [
    curvesSection(report),
    countsSection(report),
    changes,
    scoresSection(report, 'test'),
    scoresSection(report, 'dev'),
    validationSection(report, slips),
    tradeoffSection(report),
    teacherSection(report),
    hints,
    settingsSection(report, call),
  ].filter((section) => section !== undefined);
  const size = counted(corpus.trainedSentences, unitOf(report));
  const work =
    call.command === 'train' ? `trained on ${size}` : `adapted to ${size} with the method ${method}`;
  const ensemble = members.length > 0 && `, as an ensemble of ${members.length}`;

  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${TITLE}: ${source.name}</title>
        ${STYLE}
      </head>
      <body>
        <header class="${verdict.tone}">
          <p class="subject"><bdi>${source.name}</bdi>, ${work}${ensemble}</p>
          <h1>${verdict.headline}</h1>
        </header>
        <main>
          ${summary(report, verdict, call)}
          <nav>${sections.map(({ id, title }) => html`<a href="#${id}">${title}</a>`)}</nav>
          ${sections.map(sectionOf)}
        </main>
        <footer>
          Written by acclimate ${version}. This page
          ${(changes !== undefined || slips.length > 0) && 'quotes your text and '}names your files, so share
          it as you would share them.
        </footer>
      </body>
    </html>`.source;
}
