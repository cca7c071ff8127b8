import { Said } from './browse.js';
import { Curve } from './curve.js';
import { colourOf, counted, points, useLesson, WORDS } from './lesson.js';
import { ask, type LessonProgress, useLoaded } from './server.js';

const REFRESH_MILLISECONDS = 3000;

function Score({ name, score }: { name: string; score: LessonProgress['model'] }) {
  if (!score) return null;
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        <strong>{points(score.f1)}</strong> F1, likely {score.interval.map(points).join(' to ')}
      </dd>
    </div>
  );
}

function Scores({ model, source, curve, counts }: LessonProgress) {
  return (
    <section class="card wide">
      <h2>
        Score <small>on {counted(counts.checks, 'check')}</small>
      </h2>
      {!model && (
        <p>
          One question in five is a check, which the model does not learn from. The score appears after three
          with something in them.
        </p>
      )}
      {model && (
        <dl class="scores">
          <Score name="Now" score={model} />
          <Score name="Before" score={source} />
        </dl>
      )}
      {curve.length > 1 && <Curve curve={curve} />}
      {model && (
        <p class="soft">
          While the curve rises, more answers will help. This is the quick model that makes the guesses; the
          finished one usually does better.
        </p>
      )}
    </section>
  );
}

export function Progress() {
  const { state, open } = useLesson();
  const { value, error } = useLoaded(
    () => ask('progress'),
    [state],
    ({ learning }) => learning && REFRESH_MILLISECONDS,
  );
  if (!value) return <p role="status">{error ?? 'Scoring…'}</p>;
  const { types, confusions, doubted, warnings } = value;
  return (
    <div class="grid">
      {warnings.map((warning) => (
        <p class="card wide warning">{warning}</p>
      ))}
      <Scores {...value} />
      <section class="card">
        <h2>{WORDS[state.task].types}</h2>
        <table>
          <thead>
            <tr>
              <th>name</th>
              <th>given</th>
              <th>in checks</th>
              <th>F1</th>
            </tr>
          </thead>
          <tbody>
            {types.map(({ name, count, checked, f1 }) => (
              <tr>
                <th scope="row" style={colourOf(state.types, name)}>
                  <span class="swatch" /> <bdi>{name}</bdi>
                </th>
                <td>{count}</td>
                <td>{checked}</td>
                <td>{f1 === undefined ? '–' : points(f1)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      <section class="card">
        <h2>Mistakes on the checks</h2>
        {confusions.length === 0 && <p class="soft">None so far.</p>}
        {confusions.length > 0 && (
          <table class="words">
            <thead>
              <tr>
                <th>you said</th>
                <th>it said</th>
                <th>times</th>
              </tr>
            </thead>
            <tbody>
              {confusions.map(({ answered, guessed, count }) => (
                <tr>
                  {[answered, guessed].map((name) => (
                    <td>{name === null ? <i>nothing</i> : <bdi>{name}</bdi>}</td>
                  ))}
                  <td>{count}</td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </section>
      <section class="card wide">
        <h2>Answers that the model doubts</h2>
        <p class="soft">
          {doubted.length > 0 ? 'These are often slips. Open one to change it.' : 'None so far.'}
        </p>
        <ul class="rows">
          {doubted.map((row) => (
            <li key={row.id}>
              <button class="row pair" onClick={() => open(row.id)}>
                <small>you</small>
                <Said passage={row} marks={row.answer} />
                <small>model</small>
                <Said passage={row} marks={row.suggested} />
              </button>
            </li>
          ))}
        </ul>
      </section>
    </div>
  );
}
