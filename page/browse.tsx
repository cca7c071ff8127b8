// The answers so far, and a search of all the text.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { colourOf, counted, useLesson } from './lesson.js';
import { MarkedText } from './marked-text.js';
import { ask, type Marks, type Passage, useLoaded } from './server.js';

const PAGE = 30;
const FILTERS = { all: 'Answered', incomplete: 'To revisit', skipped: 'Skipped' };
export type Filter = keyof typeof FILTERS;

export function Said({
  passage: { text, target },
  marks = {},
}: {
  passage: Passage;
  marks: Marks | undefined;
}) {
  const { types } = useLesson().state;
  return (
    <span class="said" dir="auto">
      {[marks.label || [], marks.labels ?? []].flat().map((name) => (
        <bdi class="chip" style={colourOf(types, name)}>
          {name}
        </bdi>
      ))}
      <MarkedText text={text} target={target} spans={marks.spans} />
    </span>
  );
}

export function Browse({ filter, onFilter }: { filter: Filter; onFilter: (filter: Filter) => void }) {
  const { state, open } = useLesson();
  const [text, setText] = useState('');
  const [limit, setLimit] = useState(PAGE);
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  const only = filter === 'all' ? undefined : filter;
  const { value, error } = useLoaded(
    () => (text.trim() ? ask('search', { text, limit }) : ask('answers', { only, limit })),
    [text, filter, limit, state],
  );
  return (
    <section class="card">
      <h2>
        {text.trim() ? 'Found' : FILTERS[filter]}{' '}
        <small role="status">{error ?? (value && counted(value.total, 'text'))}</small>
      </h2>
      <div class="fields">
        <input
          type="search"
          ref={field}
          aria-label="Search all the text"
          placeholder="Search all the text"
          dir="auto"
          maxLength={1000}
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
        {Object.entries(FILTERS).map(([key, name]) => (
          <button
            class="quiet"
            aria-pressed={key === filter && !text.trim()}
            onClick={() => {
              setText('');
              onFilter(key as Filter);
            }}
          >
            {name}
          </button>
        ))}
      </div>
      <ul class="rows">
        {value?.rows.map((row) => (
          <li key={row.id}>
            <button class="row" onClick={() => open(row.id)}>
              <Said passage={row} marks={row.answer} />
            </button>
          </li>
        ))}
      </ul>
      {value && value.total > limit && <button onClick={() => setLimit(limit + PAGE)}>Show more</button>}
    </section>
  );
}
