import { render } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Browse, type Filter } from './browse.js';
import { Elsewhere, type Phrase } from './elsewhere.js';
import { Finish } from './finish.js';
import { useKeys } from './keys.js';
import { counted, LessonContext, WORDS } from './lesson.js';
import { Progress } from './progress.js';
import { Question } from './question.js';
import {
  ask,
  type DeskState,
  type LabelledSpan,
  type Marks,
  messageOf,
  type Shown,
  useLoaded,
} from './server.js';
import { Side } from './side.js';
import { TypeEditor } from './type-editor.js';
import './style.css';

type View = 'answer' | 'browse' | 'types' | 'progress' | 'finish';

const MOST_OFFERS = 3;
const UNDONE = {
  answer: 'The last answer',
  skip: 'The skip',
  marks: 'Marking those places',
  types: 'The change of types',
};

function App({ first }: { first: DeskState }) {
  const [state, setState] = useState(first);
  const [view, setView] = useState<View>(first.types.length === 0 ? 'types' : 'answer');
  const [filter, setFilter] = useState<Filter>('all');
  /** A passage that was opened in place of the question, and how many answers back it is. */
  const [opened, setOpened] = useState<{ question: Shown; back?: number; from: View }>();
  const [phrases, setPhrases] = useState<Phrase[]>([]);
  const [notice, setNotice] = useState<{ text: string; isFault?: boolean }>();
  const isAnswering = useRef(false);
  const { task, counts } = state;
  const question = opened?.question ?? state.question;

  const say = (text: string) => setNotice({ text });
  const attempt = (work: () => Promise<unknown>) =>
    work().then(
      () => true,
      (error: unknown) => (setNotice({ text: messageOf(error), isFault: true }), false),
    );
  const change = (work: () => Promise<DeskState>) =>
    attempt(async () => {
      setNotice(undefined);
      setState(await work());
    });
  async function show(id: string, back?: number) {
    setOpened({ question: await ask('question', { id }), back, from: view });
    setView('answer');
  }
  const open = (id: string) => void attempt(() => show(id));

  /** A second press must not answer the next question unseen. */
  async function leave(work: () => Promise<DeskState>, made: Phrase[] = []) {
    if (isAnswering.current) return;
    isAnswering.current = true;
    if (await change(work)) {
      setPhrases(made);
      setOpened(undefined);
      if (opened) setView(opened.from);
    }
    isAnswering.current = false;
  }

  function answer({ id, text, check }: Shown, marks: Marks, made: LabelledSpan[]) {
    const all = new Map(made.map(({ start, end, label }) => [text.slice(start, end), label]));
    // The model must learn nothing from a check, not even by this way round.
    const offered = check ? [] : [...all].slice(0, MOST_OFFERS).map(([own, label]) => ({ text: own, label }));
    void leave(() => ask('answer', { id, ...marks }), offered);
  }

  async function undo() {
    const { state: next, undone } = await ask('undo');
    setState(next);
    setOpened(undefined);
    setPhrases([]);
    if (undone === 'answer' || undone === 'skip') setView('answer');
    say(undone ? `${UNDONE[undone]} was undone.` : 'There is nothing to undo.');
  }

  async function goBack() {
    const offset = opened?.back ?? 0;
    const earlier = (await ask('answers', { offset, limit: 1 })).rows.at(0);
    if (earlier) await show(earlier.id, offset + 1);
    else say('There is no earlier answer.');
  }

  useKeys(({ key, repeat }) => {
    const action = { u: undo, z: undo, b: goBack }[key.toLowerCase()];
    if (action && !repeat) void attempt(action);
    if (key === '/') setView('browse');
    return action !== undefined || key === '/';
  });

  const views = {
    answer: 'Answer',
    browse: 'Browse',
    types: WORDS[task].types,
    progress: 'Progress',
    finish: 'Finish',
  };
  return (
    <LessonContext.Provider value={{ state, change, open, say }}>
      <header>
        <h1>acclimate</h1>
        <nav aria-label="Views">
          {Object.entries(views).map(([key, name]) => (
            <button
              class="quiet"
              aria-current={key === view ? 'page' : undefined}
              onClick={() => setView(key as View)}
            >
              {name}
            </button>
          ))}
        </nav>
        <span class="gap" />
        <span class="soft" id="count">
          {counted(counts.answered, 'answer')}
        </span>
        <button class="quiet" onClick={() => void attempt(goBack)}>
          Back
        </button>
        <button class="quiet" onClick={() => void attempt(undo)}>
          Undo
        </button>
      </header>
      <main>
        <div class="desk" hidden={view !== 'answer'}>
          <div class="stack">
            {question ? (
              <Question
                key={JSON.stringify([question.id, question.answer])}
                question={question}
                isActive={view === 'answer'}
                onAnswer={(marks, made) => answer(question, marks, made)}
                onSkip={() => void leave(() => ask('skip', { id: question.id }))}
              />
            ) : (
              <section class="card">
                <h2>No question is left</h2>
                <p>Every text has been answered or skipped.</p>
                <button class="primary" onClick={() => setView('finish')}>
                  Go to Finish
                </button>
              </section>
            )}
            <Elsewhere phrases={phrases} isActive={view === 'answer'} />
          </div>
          <Side />
        </div>
        {view === 'browse' && <Browse filter={filter} onFilter={setFilter} />}
        {view === 'types' && (
          <TypeEditor
            onRevisit={() => {
              setFilter('incomplete');
              setView('browse');
            }}
          />
        )}
        {view === 'progress' && <Progress />}
        {view === 'finish' && <Finish />}
        <div class="notices" role="status">
          {notice && <p class={notice.isFault ? 'warning' : ''}>{notice.text}</p>}
        </div>
      </main>
    </LessonContext.Provider>
  );
}

function Page() {
  const { value, error } = useLoaded(() => ask('state'), []);
  return value ? (
    <App first={value} />
  ) : (
    <main>
      <p role="status">{error ?? 'Loading…'}</p>
    </main>
  );
}

render(<Page />, document.body);
