import { useState } from 'preact/hooks';
import { colourOf, counted, useLesson, WORDS } from './lesson.js';
import { ask, type DeskState } from './server.js';

function TypeRow({ name }: { name: string }) {
  const {
    state: { types },
    change,
    say,
  } = useLesson();
  const [to, setTo] = useState(name);
  const [into, setInto] = useState('');
  const act = (work: () => Promise<DeskState>, done: string) =>
    void change(work).then((isSaved) => isSaved && say(`${done} Undo takes that back.`));
  return (
    <li class="fields" style={colourOf(types, name)}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (to !== name) act(() => ask('renameType', { name, to }), `Renamed ${name}.`);
        }}
      >
        <span class="swatch" />
        <input
          aria-label={`Name of ${name}`}
          dir="auto"
          value={to}
          onInput={({ currentTarget }) => setTo(currentTarget.value)}
        />
        <button disabled={to === name} aria-label={`Rename ${name}`}>
          Rename
        </button>
      </form>
      <select
        aria-label={`Merge ${name} into`}
        value={into}
        onChange={({ currentTarget }) => setInto(currentTarget.value)}
      >
        <option value="">Merge into…</option>
        {types.map((other) => other !== name && <option value={other}>{other}</option>)}
      </select>
      {into && (
        <button onClick={() => act(() => ask('mergeTypes', { name, into }), `Merged ${name} into ${into}.`)}>
          Merge
        </button>
      )}
      <button
        class="quiet"
        aria-label={`Remove ${name}`}
        onClick={() => act(() => ask('removeType', { name }), `Removed ${name}, and its marks.`)}
      >
        Remove
      </button>
    </li>
  );
}

export function TypeEditor({ onRevisit }: { onRevisit: () => void }) {
  const {
    state: { task, types, counts },
    change,
  } = useLesson();
  const [name, setName] = useState('');
  const { type, types: title } = WORDS[task];
  return (
    <section class="card">
      <h2>{title}</h2>
      {types.length === 0 && <p>Name what you want the model to find. You can change this at any time.</p>}
      <ul class="rows">
        {types.map((own) => (
          <TypeRow key={own} name={own} />
        ))}
      </ul>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void change(() => ask('addType', { name })).then((isSaved) => isSaved && setName(''));
        }}
      >
        <input
          aria-label={`New ${type}`}
          placeholder={`New ${type}`}
          dir="auto"
          required
          value={name}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
        />
        <button class="primary">Add</button>
      </form>
      {counts.incomplete > 0 && (
        <p>
          {counted(counts.incomplete, 'answer')} came before a {type} did, and{' '}
          {counts.incomplete === 1 ? 'says' : 'say'} nothing about it.{' '}
          <button onClick={onRevisit}>Revisit</button>
        </p>
      )}
    </section>
  );
}
