// The cheapest thing to do after a run, with the commands that do it.
import { pathsOf } from '../formats/data.js';
import { inputShape } from '../formats/index.js';
import { counted } from '../text/display.js';
import type { Report } from '../training/report.js';
import { again, commandLine, type Invocation } from './commands.js';
import { type Conclusion, unitOf } from './verdict.js';

export interface NextStep {
  advice: string;
  command: string | undefined;
}

export interface Advice {
  next: NextStep[];
  /** How to improve the model, where something else comes first. */
  later: NextStep[];
}

/** What `suggest` writes by default. */
const ROUND = 96;
const LONG_RUN_STEPS = 2000;

/** Earlier gold and one more file, under a name that the earlier gold does not have. */
function withFile(earlier: unknown, stem: string) {
  const paths = earlier === undefined ? [] : (pathsOf(earlier) ?? ['EARLIER_GOLD']);
  const file = paths.length === 0 ? `${stem}.csv` : `${stem}-${paths.length + 1}.csv`;
  return { file, all: { paths: [...paths, file] } };
}

class Adviser {
  readonly #units: string;

  constructor(
    private readonly report: Report,
    private readonly call: Invocation,
    /** Whether the source is a better guide than the new model. */
    private readonly distrusted: boolean,
  ) {
    this.#units = `${unitOf(report)}s`;
  }

  #suggest(more: object): string {
    const { options, command } = this.call;
    const { output, data, labelled, dev, test } = options;
    const given = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, options[key]]));
    const adapts = command === 'adapt';
    // What is labelled for one purpose must not be drawn for another.
    const gold = [adapts ? labelled : data, dev, test].flatMap((input) => pathsOf(input) ?? []);
    const source = this.distrusted || (adapts && output === undefined);
    return commandLine('suggest', {
      ...(source ? given('model', 'revision', 'units', 'scheme', 'markers') : { model: output }),
      ...(adapts ? given('data', ...Object.keys(inputShape)) : { data: 'UNLABELLED_TEXT' }),
      ...more,
      labelled: gold.length > 0 ? { paths: [...new Set(gold)] } : undefined,
    });
  }

  measure(): NextStep[] {
    const { test } = this.call.options;
    const { file, all } = withFile(test, 'test');
    return [
      {
        advice: `To measure it, label ${ROUND}${test ? ' more' : ''} ${this.#units} drawn at random.`,
        command: this.#suggest({ output: file, random: true }),
      },
      {
        advice: `When ${file} is filled in, run again with it as the test set.`,
        command: again(this.call, 'tested', { test: all }),
      },
    ];
  }

  improve(): NextStep[] {
    const key = this.call.command === 'adapt' ? 'labelled' : 'data';
    const earlier = this.call.options[key];
    const { file, all } = withFile(earlier, 'labels');
    return [
      {
        advice: `To improve it, label the ${earlier ? 'next ' : ''}${ROUND} ${this.#units} that would teach it most.`,
        command: this.#suggest({ output: file }),
      },
      {
        advice: `When ${file} is filled in, run again and train on it too.`,
        command: again(this.call, 'labelled', { [key]: all }),
      },
    ];
  }

  /** Reading a few labels again is cheaper than making new ones. */
  check(finding: Conclusion): NextStep[] {
    const slips = this.report.crossValidation?.slips.length ?? 0;
    if (finding === 'spared') {
      const advice =
        'Check that the labels are consistent. If they are right, train on them without the guard.';
      return [{ advice, command: again(this.call, 'unguarded', { guard: false }) }];
    }
    if (slips === 0 || this.report.test) return [];
    const advice = `Check ${counted(slips, 'label that looks like a slip', 'labels that look like slips')}, and run again if you correct any.`;
    return [{ advice, command: again(this.call, 'checked') }];
  }

  /** Costs no labels, so it comes first where the run was not guarded. */
  retry(): NextStep[] | undefined {
    if (this.call.command === 'train' || this.report.method === 'auto') return undefined;
    const advice = 'Run the default method, which goes back to the source when training turns bad.';
    return [{ advice, command: again(this.call, 'auto', { method: undefined, preset: undefined }) }];
  }
}

/** Whether the last doubling of the labels gained a point of F1, so that the next should gain too. */
function stillRises({ crossValidation }: Report): boolean {
  const [half, all] = crossValidation?.curve.slice(-2).map(({ f1 }) => f1) ?? [0, 0];
  return all - half >= 0.01;
}

export function adviceOn(report: Report, finding: Conclusion, call: Invocation): Advice {
  if (finding === 'unfitted') {
    const advice = 'Check that the labels are consistent, and train for longer.';
    const last = report.epochs.filter(({ stage }) => stage === report.epochs.at(-1)?.stage);
    const changes =
      call.command === 'train' ? { fewestSteps: LONG_RUN_STEPS } : { labelledEpochs: 4 * last.length };
    return { next: [{ advice, command: again(call, 'longer', changes) }], later: [] };
  }
  const harmed = finding === 'collapsed' || finding === 'worse' || finding === 'doubtful';
  const adviser = new Adviser(report, call, harmed);
  const unmeasured = ['changed', 'drifted', 'trained', 'thin', 'doubtful'].includes(finding);
  const levelled = ['promising', 'undecided', 'estimated'].includes(finding) && !stillRises(report);
  const first =
    (harmed ? adviser.retry() : undefined) ?? (unmeasured || levelled ? adviser.measure() : undefined);
  const next = [...adviser.check(finding), ...(first ?? adviser.improve())];
  return { next, later: first ? adviser.improve() : [] };
}
