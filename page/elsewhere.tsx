// One answer, many places: where else a phrase that has just been marked stands.
import { useState } from 'preact/hooks';
import { Dialog } from './dialog.js';
import { useKeys } from './keys.js';
import { counted, useLesson } from './lesson.js';
import { MarkedText } from './marked-text.js';
import { ask, type Occurrence, useLoaded } from './server.js';

export interface Phrase {
  text: string;
  label: string;
}

const AT_A_TIME = 30;
/** Characters on each side. */
const CONTEXT = 90;

function InContext({ place: { text, start, end }, label }: { place: Occurrence; label: string }) {
  const before =
    start > CONTEXT
      ? `… ${text.slice(start - CONTEXT, start).replace(/^\S{0,20}\s/, '')}`
      : text.slice(0, start);
  const after =
    end + CONTEXT < text.length
      ? `${text.slice(end, end + CONTEXT).replace(/\s\S{0,20}$/, '')} …`
      : text.slice(end);
  const spans = [{ start: before.length, end: before.length + end - start, label }];
  return (
    <span dir="auto">
      <MarkedText text={before + text.slice(start, end) + after} spans={spans} />
    </span>
  );
}

function Review({
  phrase: { text, label },
  rows,
  onClose,
}: {
  phrase: Phrase;
  rows: Occurrence[];
  onClose: () => void;
}) {
  const { change, say } = useLesson();
  // In another letter case, it may be another word.
  const [ticked, setTicked] = useState(rows.filter((row) => row.text.slice(row.start, row.end) === text));
  const toggle = (row: Occurrence) =>
    setTicked(ticked.includes(row) ? ticked.filter((own) => own !== row) : [...ticked, row]);
  async function mark() {
    const places = ticked.map(({ id, start, end }) => ({ id, start, end }));
    if (await change(() => ask('mark', { places, label }))) say(`Marked ${counted(places.length, 'place')}.`);
    onClose();
  }
  return (
    <Dialog title={`Is “${text}” ${label} here too?`} onClose={onClose}>
      <div class="actions">
        <button class="primary" autofocus onClick={() => void mark()}>
          Mark {counted(ticked.length, 'place')}
        </button>
        <button onClick={() => setTicked(ticked.length < rows.length ? rows : [])}>
          {ticked.length < rows.length ? 'Tick all' : 'Tick none'}
        </button>
        <button onClick={onClose}>
          Not now <kbd>Esc</kbd>
        </button>
      </div>
      <ul class="rows">
        {rows.map((row) => (
          <li>
            <label class="place">
              <input type="checkbox" checked={ticked.includes(row)} onChange={() => toggle(row)} />
              <InContext place={row} label={label} />
            </label>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}

export function Elsewhere({ phrases, isActive }: { phrases: Phrase[]; isActive: boolean }) {
  const { state } = useLesson();
  const [reviewed, review] = useState<{ phrase: Phrase; rows: Occurrence[] }>();
  const load = (phrase: Phrase) =>
    ask('occurrences', { text: phrase.text, limit: AT_A_TIME }).then((found) => ({ phrase, ...found }));
  const { value = [] } = useLoaded(() => Promise.all(phrases.map(load)), [phrases, reviewed]);
  const offers = value.filter(
    ({ phrase, total }) => total > 0 && phrases.includes(phrase) && state.types.includes(phrase.label),
  );
  useKeys(
    ({ key }) => isActive && key.toLowerCase() === 'o' && offers.length > 0 && (review(offers[0]), true),
  );
  return (
    <>
      {offers.length > 0 && (
        <section class="card offers" aria-label="Other places">
          {offers.map((offer, index) => (
            <button class="quiet" onClick={() => review(offer)}>
              <span>
                “<bdi>{offer.phrase.text}</bdi>” stands in {counted(offer.total, 'other place')}. Review
              </span>{' '}
              {index === 0 && <kbd>O</kbd>}
            </button>
          ))}
        </section>
      )}
      {reviewed && <Review {...reviewed} onClose={() => review(undefined)} />}
    </>
  );
}
