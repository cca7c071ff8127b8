// What stays in sight beside the question.
import { useEffect, useState } from 'preact/hooks';
import { useLesson, WORDS } from './lesson.js';
import { ask } from './server.js';

const SAVE_AFTER_MILLISECONDS = 600;

const SELECTING = [
  ['← →', 'move by a word'],
  ['⇧ ← →', 'select more or less'],
  ['↑ ↓', 'go to a mark'],
  ['⌫', 'remove the mark'],
];

function Guidelines() {
  const { state, change } = useLesson();
  const [text, setText] = useState(state.guidelines);
  const isSaved = text === state.guidelines;
  const save = () => isSaved || void change(() => ask('setGuidelines', { text }));
  useEffect(() => {
    const timer = setTimeout(save, SAVE_AFTER_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <section class="card">
      <h2>
        <label for="guidelines">Guidelines</label> <small>{text && (isSaved ? 'saved' : 'saving')}</small>
      </h2>
      <textarea
        id="guidelines"
        dir="auto"
        rows={7}
        placeholder="Note here what you decide, so that you answer alike each time."
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={({ key, currentTarget }) => key === 'Escape' && currentTarget.blur()}
        onBlur={save}
      />
    </section>
  );
}

export function Side() {
  const { task } = useLesson().state;
  const keys = [
    ['1 – 0', `give a ${WORDS[task].type}`],
    ...(task === 'tagging' ? SELECTING : []),
    ['B', 'go back an answer'],
    ['U', 'undo'],
    ['/', 'search'],
  ];
  return (
    <aside aria-label="Guidelines and keys">
      <Guidelines />
      <section class="card">
        <h2>Keys</h2>
        <dl class="keys">
          {keys.map(([key, meaning]) => (
            <>
              <dt>
                <kbd>{key}</kbd>
              </dt>
              <dd>{meaning}</dd>
            </>
          ))}
        </dl>
      </section>
    </aside>
  );
}
