import { useState } from 'preact/hooks';
import { counted, useLesson } from './lesson.js';
import { ask, type Finishing, messageOf, useLoaded } from './server.js';

const POLL_MILLISECONDS = 400;
const STAGES: Record<string, string | undefined> = {
  read: 'Reading the text',
  ask: 'Asking the teacher',
  train: 'Training',
  check: 'Measuring',
};

function Running({ progress }: Extract<Finishing, { status: 'running' }>) {
  const { stage = 'read', done = 0, total, secondsLeft } = progress ?? {};
  const name = STAGES[stage] ?? 'Running the model';
  return (
    <p>
      <label for="finishing">
        {name}
        {secondsLeft !== undefined &&
          secondsLeft > 2 &&
          `: about ${secondsLeft.toFixed(0)} s left in this step`}
      </label>
      {total ? (
        <progress id="finishing" value={done} max={total} />
      ) : (
        <progress id="finishing" key="unknown" />
      )}
    </p>
  );
}

function Done({ headline, model, warnings }: Extract<Finishing, { status: 'done' }>) {
  const code = `import { load } from 'acclimate';\n\nconst model = await load(${JSON.stringify(model)});\nconsole.log(await model.predict('Your text.'));`;
  return (
    <>
      <section class="card">
        <h2>Your model is ready</h2>
        <p role="status">{headline}</p>
        {warnings.map((warning) => (
          <p class="warning">{warning}</p>
        ))}
        <pre tabIndex={0}>
          <code>{code}</code>
        </pre>
        <a href="report" target="_blank" rel="noreferrer">
          Open the report in a tab of its own
        </a>
      </section>
      <iframe src="report" title="Report" sandbox="allow-same-origin" />
    </>
  );
}

export function Finish() {
  const {
    state: { counts },
    say,
  } = useLesson();
  const [asked, setAsked] = useState(0);
  const { value, error } = useLoaded(
    () => ask('finishing', {}),
    [asked],
    ({ finishing }) => finishing?.status === 'running' && POLL_MILLISECONDS,
  );
  const act = (action: 'start' | 'stop') =>
    void ask('finishing', { action }).then(
      () => setAsked(asked + 1),
      (failure: unknown) => say(messageOf(failure)),
    );
  const finishing = value?.finishing;
  const answers = counts.answered + counts.partial + counts.given;
  return (
    <div class="stack">
      <section class="card">
        <h2>Finish</h2>
        <p>
          This trains the whole model on your {counted(answers, 'answer')}, checks included, and takes a few
          minutes. You can go on answering afterwards.
        </p>
        {finishing?.status === 'running' && <Running {...finishing} />}
        {(error ?? finishing?.status === 'failed') && (
          <p class="warning" role="alert">
            {finishing?.status === 'failed' ? finishing.message : error}
          </p>
        )}
        {finishing?.status === 'running' ? (
          <button onClick={() => act('stop')}>Stop</button>
        ) : (
          <button
            class={finishing?.status === 'done' ? '' : 'primary'}
            disabled={answers === 0}
            onClick={() => act('start')}
          >
            {finishing?.status === 'done' ? 'Train again' : 'Train the model'}
          </button>
        )}
      </section>
      {finishing?.status === 'done' && <Done {...finishing} />}
    </div>
  );
}
