import { html } from './html.js';

// Before and after are amber and blue: unlike red and green, they do not say which is right.
// prettier-ignore
export const STYLE = html`<style>
  :root {
    color-scheme: light dark;
    --page: #faf9f6; --card: #fff; --ink: #1d2329; --soft: #5b646e; --rule: #e0ded7; --well: #f2f0ea;
    --before: #b9770e; --after: #2465b8; --good: #1d7a4a; --bad: #b93527; --unknown: #6b7480;
    --mono: ui-monospace, 'SF Mono', Menlo, Consolas, 'DejaVu Sans Mono', monospace;
  }
  @media screen and (prefers-color-scheme: dark) {
    :root {
      --page: #15181c; --card: #1d2126; --ink: #e6e8ea; --soft: #9ea7b1; --rule: #343a42; --well: #272c33;
      --before: #e0a63f; --after: #6fa8f0; --good: #55c28a; --bad: #f0806f; --unknown: #8f99a5;
    }
  }
  * { box-sizing: border-box; print-color-adjust: exact; }
  body {
    max-width: 60rem; margin: 0 auto; padding: 2.5rem 1.25rem 4rem; background: var(--page); color: var(--ink);
    font: 16px/1.5 system-ui, -apple-system, 'Segoe UI', sans-serif; overflow-wrap: anywhere;
  }
  p, ul, ol, dl, dd, figure { margin: 0; padding: 0; }
  section > p, details > p { max-width: 46rem; margin: 0.5rem 0 1rem; }
  h1 { margin: 0.2rem 0 0; font-size: 1.7rem; line-height: 1.25; letter-spacing: -0.01em; }
  h2 { margin: 0; font-size: 1.25rem; }
  h3 { margin: 1.75rem 0 0.5rem; font-size: 1rem; }
  i, cite, footer, summary, figcaption, dt, .subject, .remainder, .was { color: var(--soft); }
  a { color: var(--after); text-underline-offset: 0.2em; }
  details { margin-top: 0.75rem; }
  summary { width: fit-content; cursor: pointer; font-size: 0.92rem; }
  footer { margin-top: 3rem; font-size: 0.85rem; }

  .good { --tone: var(--good); }
  .bad { --tone: var(--bad); }
  .unknown { --tone: var(--unknown); }
  .before { --tone: var(--before); }
  .after { --tone: var(--after); }
  header { padding-left: 1.1rem; border-left: 6px solid var(--tone); }
  #verdict { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 0.9rem; margin-top: 1.6rem; }
  #verdict h2 { margin-bottom: 0.35rem; font-size: 1rem; }
  #verdict h2 small { margin-left: 0.4em; color: var(--soft); font-size: 0.85rem; font-weight: 400; }
  #verdict ul, #verdict ol { padding-left: 1.3rem; }
  .card { padding: 1rem 1.15rem; border: 1px solid var(--rule); border-radius: 10px; background: var(--card); }
  .wide { grid-column: 1 / -1; }
  .warnings { border-color: var(--before); background: color-mix(in srgb, var(--before) 8%, var(--card)); }
  .decisions { padding: 0.5rem 1.2rem 0; }
  #signal { border-style: dashed; border-color: var(--unknown); background: none; }
  #next p { margin-top: 0.7rem; font-size: 0.85rem; }
  #next li + li, #next details ol { margin-top: 0.7rem; }
  nav { display: flex; flex-wrap: wrap; gap: 0.3rem 1.4rem; margin: 1.6rem 1.2rem 0; font-size: 0.92rem; }
  nav ~ section { margin-top: 2.25rem; padding-top: 2rem; border-top: 1px solid var(--rule); }
  .basis {
    margin-left: 0.5em; padding: 0.1em 0.7em; border: 1px dashed var(--unknown); border-radius: 1em;
    color: var(--soft); font-size: 0.75rem; font-weight: 500; vertical-align: 0.25em;
  }
  .basis.measured { border: 1px solid var(--ink); color: var(--ink); }

  pre {
    margin: 0.35rem 0 0; padding: 0.55rem 0.8rem; border-radius: 6px; background: var(--well);
    font: 0.82rem/1.55 var(--mono); white-space: pre-wrap; user-select: all;
  }
  code { font: 0.88em var(--mono); }
  .command span { display: inline-block; max-width: 100%; }
  .label { font-size: 0.92em; font-weight: 600; }

  svg { display: block; width: 100%; }
  svg text { fill: var(--soft); font-size: 11.5px; }
  .grid { stroke: var(--rule); }
  .zero { stroke: var(--soft); stroke-dasharray: 3 3; }
  .interval { margin-top: 0.7rem; fill: var(--tone); }
  .spread { stroke: var(--tone); stroke-width: 4; stroke-linecap: round; opacity: 0.55; }
  .plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 22rem), 1fr)); gap: 1.5rem; }
  figure { align-self: end; }
  figcaption { font-size: 0.85rem; }
  figcaption b { display: block; color: var(--ink); font-size: 1rem; }
  .line { fill: var(--tone); }
  .line path { fill: none; stroke: var(--tone); stroke-width: 2; stroke-linejoin: round; }
  .line .kept { fill: var(--page); stroke: var(--tone); stroke-width: 2.5; }
  .colour-0 { --tone: var(--after); }
  .colour-1 { --tone: #d0722b; }
  .colour-2 { --tone: #2a9d8f; }
  .colour-3 { --tone: #a265c9; }
  .colour-4 { --tone: #d1568a; }
  .colour-5 { --tone: #8a9a2b; }
  .legend, .kinds { display: flex; flex-wrap: wrap; margin-bottom: 1rem; font-size: 0.88rem; list-style: none; }
  .legend { gap: 0.2rem 1.4rem; }
  .legend li::before, .key::before {
    content: ''; display: inline-block; width: 0.7em; height: 0.7em; margin-right: 0.45em; border-radius: 2px;
    background: var(--tone);
  }

  .scroll { overflow-x: auto; }
  table { border-collapse: collapse; font-size: 0.92rem; font-variant-numeric: tabular-nums; }
  th, td { padding: 0.4rem 0.7rem; border-bottom: 1px solid var(--rule); font-weight: 400; text-align: left; }
  th:first-child { padding-left: 0; }
  thead th { color: var(--soft); font-size: 0.82rem; white-space: nowrap; vertical-align: bottom; }
  tbody th bdi { display: inline-block; width: max-content; max-width: 14rem; }
  tbody th { overflow-wrap: break-word; }
  .figures td, .figures thead th + th { text-align: right; white-space: nowrap; }
  .plots .scroll { align-self: center; }
  .counts, .scores, .words, .plots table { width: 100%; }
  .counts td:last-child { width: 55%; padding: 0 0 0 1.5rem; }
  .bar { height: 7px; margin: 2px 0; border-radius: 0 3px 3px 0; background: var(--tone); }
  .scores tbody tr:last-child > * { border-top: 2px solid var(--rule); border-bottom: 0; font-weight: 600; }
  .was { font-weight: 400; }
  .words th, .words td { vertical-align: baseline; overflow-wrap: break-word; }
  .words tbody th { font-weight: 600; }
  .words .quote { overflow-wrap: anywhere; }
  .matrix td, .matrix thead th + th { padding: 1px; border: 0; color: var(--soft); text-align: center; }
  .matrix th:first-child { border: 0; text-align: right; white-space: nowrap; }
  .matrix th:first-child bdi { white-space: normal; }
  .matrix td { min-width: 4.6rem; white-space: nowrap; }
  .upright td { min-width: 2.1rem; }
  .upright thead th + th > * { max-height: 11rem; overflow: hidden; text-overflow: ellipsis; writing-mode: vertical-rl; }
  .matrix div {
    padding: 0.4rem 0.3rem; border-radius: 4px; color: var(--ink);
    background: color-mix(in srgb, var(--tone) calc(8% + var(--share) * 42%), transparent);
  }
  .right { --tone: var(--good); }
  .wrong { --tone: var(--bad); }

  .kinds { gap: 0.4rem; }
  .kinds li { padding: 0.15rem 0.7rem; border-radius: 1rem; background: var(--well); }
  .kinds b { margin-right: 0.3em; }
  .kinds .label { font-weight: 400; }
  .changes { list-style: none; }
  .changes li { padding: 0.7rem 0; border-top: 1px solid var(--rule); break-inside: avoid; }
  .changes dl { display: grid; grid-template-columns: 3.6rem minmax(0, 1fr); gap: 0.2rem 0; align-items: baseline; }
  .changes dt, cite { font-size: 0.8rem; font-style: normal; }
  cite { display: block; margin: 0 0 0.15rem 3.6rem; }
  .quote { display: block; }
  mark {
    padding: 0.08em 0.25em; border-radius: 4px; color: inherit;
    background: color-mix(in srgb, var(--tone) 20%, transparent);
  }
  mark.same { --tone: var(--unknown); background: color-mix(in srgb, var(--tone) 13%, transparent); }
  mark small { margin-inline-start: 0.45em; font-size: 0.7em; font-weight: 700; unicode-bidi: isolate; }
  mark.same small { color: var(--soft); font-weight: 500; }

  .facts { margin-top: 1.25rem; font-size: 0.92rem; }
  .facts div { display: grid; grid-template-columns: 6.5rem minmax(0, 1fr); }
  .settings { columns: 16rem; column-gap: 2.5rem; font-size: 0.85rem; }
  .settings div { display: flex; justify-content: space-between; gap: 1rem; break-inside: avoid; }
  .settings dt { flex: none; }
  @media (max-width: 40rem) {
    #verdict { grid-template-columns: minmax(0, 1fr); }
    h1 { font-size: 1.35rem; }
    svg text { font-size: 14px; }
    th, td { padding-inline: 0.35rem; }
    .scores { font-size: 0.82rem; }
    .scores tr > :nth-child(3), .words thead { display: none; }
    .was { display: block; }
    .matrix td { min-width: 2.1rem; }
    .matrix thead th:first-child { min-width: 5.5rem; white-space: normal; }
    .words tr > * { display: inline-block; padding: 0.4rem 0.7rem 0 0; border: 0; }
    .words td:last-child { display: block; padding: 0 0 0.4rem; border-bottom: 1px solid var(--rule); }
  }
  @media print {
    nav { display: none; }
  }
</style>`;
