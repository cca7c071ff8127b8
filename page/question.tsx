// One passage, with the marks that it is about to be given.
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { keyOfType, typeOfKey, useKeys } from './keys.js';
import { colourOf, useLesson, WORDS } from './lesson.js';
import { MarkedText } from './marked-text.js';
import {
  around,
  overlaps,
  pointedIn,
  rangeOf,
  type Selection,
  snapped,
  stepped,
  toSpan,
  unitsOf,
} from './selection.js';
import { ask, type LabelledSpan, type Marks, type Shown, useLoaded } from './server.js';

interface Props {
  question: Shown;
  isActive: boolean;
  /** With the spans that the person has made. */
  onAnswer: (marks: Marks, made: LabelledSpan[]) => void;
  onSkip: () => void;
}

const inOrder = (spans: LabelledSpan[]) => spans.toSorted((a, b) => a.start - b.start);

/** An earlier answer, with the guess for the types that it was not looked through for. */
function firstMarks({ answer, suggested }: Shown): Marks & { spans: LabelledSpan[]; labels: string[] } {
  const guess: Marks = suggested ?? {};
  const isOpen = (name: string) => !answer || answer.unknown.includes(name);
  const given = answer?.spans ?? [];
  const guessed =
    guess.spans?.filter((span) => isOpen(span.label) && !given.some((own) => overlaps(own, span))) ?? [];
  return {
    spans: inOrder([...given, ...guessed]),
    label: answer?.label ?? (guess.label || undefined),
    labels: [...new Set([...(answer?.labels ?? []), ...(guess.labels?.filter(isOpen) ?? [])])],
  };
}

function captionOf({ answer, check, suggestedBy }: Shown): string {
  if (answer?.unknown.length) return `Not yet looked through for: ${answer.unknown.join(', ')}.`;
  if (answer) return 'Your earlier answer. Change what is wrong.';
  if (check) return 'A check, drawn at random. It comes without a guess, so that the score stays honest.';
  return `The ${suggestedBy}’s guess. Correct it, then accept.`;
}

const Neighbours = ({ texts = [] }: { texts: string[] | undefined }) => (
  <>
    {texts.map((text) => (
      <p class="neighbour" dir="auto">
        {text}
      </p>
    ))}
  </>
);

export function Question({ question, isActive, onAnswer, onSkip }: Props) {
  const { state, say } = useLesson();
  const { task, types } = state;
  const { id, text, target } = question;
  const first = useMemo(() => firstMarks(question), []);
  const [marks, setMarks] = useState(first);
  const [selection, select] = useState<Selection>();
  const [isFine, setFine] = useState(false);
  const [showsContext, showContext] = useState(false);
  const units = useMemo(() => (task === 'tagging' ? unitsOf(text, isFine) : []), [isFine]);
  const context = useLoaded(() => ask('around', { id }), []).value;
  const passage = useRef<HTMLParagraphElement>(null);
  const focus = () => passage.current?.focus({ preventScroll: true });
  useLayoutEffect(() => {
    if (isActive) focus();
  }, [isActive]);

  // A type may have been renamed or removed since these were made.
  const spans = marks.spans.filter(({ label }) => types.includes(label));
  const labels = [marks.label ?? [], marks.labels].flat().filter((label) => types.includes(label));
  const selected = selection && rangeOf(selection);
  const without = (range: typeof selected) => spans.filter((span) => !range || !overlaps(span, range));

  function give(label: string) {
    focus();
    if (task === 'classification') {
      setMarks({ ...marks, label });
      return;
    }
    if (task === 'multi-label') {
      setMarks({
        ...marks,
        labels: labels.includes(label) ? labels.filter((own) => own !== label) : [...labels, label],
      });
      return;
    }
    if (!selected) {
      say('Select the words first, with the pointer or the arrow keys.');
      return;
    }
    setMarks({ ...marks, spans: inOrder([...without(selected), { ...selected, label }]) });
  }

  function accept() {
    if (types.length === 0) {
      say(`Add a ${WORDS[task].type} first.`);
      return;
    }
    if (task === 'tagging') {
      onAnswer(
        { spans },
        spans.filter((span) => !first.spans.includes(span)),
      );
      return;
    }
    if (task === 'multi-label') {
      onAnswer({ labels }, []);
      return;
    }
    if (labels.length > 0) onAnswer({ label: labels[0] }, []);
    else say('Choose a class first.');
  }

  function onPointed() {
    const range = task === 'tagging' && passage.current ? pointedIn(passage.current) : undefined;
    const clicked =
      range && range.end - range.start === 1 && !isFine && spans.find((span) => overlaps(span, range));
    if (range) select(clicked ? around(units, clicked) : snapped(units, range));
  }

  function step({ key, shiftKey }: KeyboardEvent) {
    const isRightToLeft = passage.current?.matches(':dir(rtl)') === true;
    select(stepped(units, selection, (key === 'ArrowRight') !== isRightToLeft, shiftKey));
  }

  function refine() {
    setFine(!isFine);
    select(selected && around(unitsOf(text, !isFine), selected));
    focus();
  }

  const unmark = (range: typeof selected) => setMarks({ ...marks, spans: without(range) });
  const actions: Record<string, ((event: KeyboardEvent) => unknown) | undefined> = {
    enter: ({ repeat }) => repeat || accept(),
    s: ({ repeat }) => repeat || onSkip(),
    c: () => showContext(!showsContext),
    ...(task === 'tagging' && {
      ...{ arrowleft: step, arrowright: step, f: refine, escape: () => select(undefined) },
      arrowdown: () => select(toSpan(units, spans, selection, true)),
      arrowup: () => select(toSpan(units, spans, selection, false)),
      ...{ backspace: () => unmark(selected), delete: () => unmark(selected) },
    }),
  };
  useKeys((event) => {
    const [type, action] = [types.at(typeOfKey(event) ?? Infinity), actions[event.key.toLowerCase()]];
    if (!isActive || (type === undefined && !action)) return false;
    if (type === undefined) action?.(event);
    else give(type);
    return true;
  });

  return (
    <section class={`card question${question.check ? ' check' : ''}`} aria-label="Question">
      <p class="caption">{captionOf(question)}</p>
      <div class="types" role="group" aria-label={WORDS[task].types}>
        {types.map((name, index) => (
          <button
            class="type"
            style={colourOf(types, name)}
            aria-pressed={task === 'tagging' ? undefined : labels.includes(name)}
            onClick={() => give(name)}
          >
            {keyOfType(index) && <kbd>{keyOfType(index)}</kbd>} <bdi>{name}</bdi>
          </button>
        ))}
      </div>
      <div class="reading" onPointerUp={() => setTimeout(onPointed)}>
        {showsContext && <Neighbours texts={context?.before} />}
        <p class="passage" dir="auto" tabIndex={0} ref={passage}>
          <MarkedText {...{ text, spans, target, selected }} />
        </p>
        {showsContext && <Neighbours texts={context?.after} />}
      </div>
      <p class="hidden" aria-live="polite">
        {selected && `Selected: ${text.slice(selected.start, selected.end)}`}
      </p>
      {task === 'tagging' && (
        <ul class="marks" aria-label="Marked">
          {spans.map((span) => (
            <li>
              <button
                style={colourOf(types, span.label)}
                aria-label={`Remove ${text.slice(span.start, span.end)}, ${span.label}`}
                onClick={() => {
                  unmark(span);
                  focus();
                }}
              >
                <bdi>{text.slice(span.start, span.end)}</bdi> ×
              </button>
            </li>
          ))}
          {spans.length === 0 && (
            <li class="soft">Nothing is marked. Select words, then press a type’s number.</li>
          )}
        </ul>
      )}
      <div class="actions">
        <button class="primary" onClick={accept}>
          Accept <kbd>Enter</kbd>
        </button>
        <button onClick={onSkip}>
          {question.answer ? 'Leave' : 'Skip'} <kbd>S</kbd>
        </button>
        <span class="gap" />
        {task === 'tagging' && (
          <button class="quiet" aria-pressed={isFine} onClick={refine}>
            By letter <kbd>F</kbd>
          </button>
        )}
        {context && context.before.length + context.after.length > 0 && (
          <button class="quiet" aria-pressed={showsContext} onClick={() => showContext(!showsContext)}>
            Context <kbd>C</kbd>
          </button>
        )}
      </div>
    </section>
  );
}
