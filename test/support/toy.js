// Two tasks that a tiny model learns in a second, so that tests can know the right answer.
import { Random } from '../../dist/random.js';

const FILLERS = ['the', 'and', 'on', 'in', 'is', 'rain', 'met', 'since'];
export const ENTITIES = {
  PER: ['Ann', 'Ann June'],
  'Day-Of-Week': ['Monday', 'Friday'],
};

/** A sentence from words, of which an entity is [text, label]. */
export function sentence(parts, end = '.') {
  const spans = [];
  let text = '';
  for (const part of parts) {
    const [words, label] = [part].flat();
    if (text) text += ' ';
    if (label) spans.push({ start: text.length, end: text.length + words.length, label });
    text += words;
  }
  return { text: text + end, spans };
}

function generate(count, seed, make) {
  const random = new Random(seed);
  const pick = (values) => values[random.below(values.length)];
  const fillers = (least) => Array.from({ length: least + random.below(3) }, () => pick(FILLERS));
  return Array.from({ length: count }, (_, index) => make({ pick, fillers, index }));
}

/** Sentences with two entities each, or `clauses` times as many. */
export const tagged = (count, seed = 0, { entities = ENTITIES, clauses = 1 } = {}) =>
  generate(count, seed, ({ pick, fillers }) => {
    const entity = (label = pick(Object.keys(entities))) => [pick(entities[label]), label];
    const clause = () => [...fillers(1), entity(), ...fillers(1), entity(), ...fillers(0)];
    return sentence(Array.from({ length: clauses }, clause).flat());
  });

export const NEGATION = { 1: 'no', '-1': 'the' };

/** Instances whose class is told by the word before the target. */
export const classified = (count, seed = 0, cues = NEGATION) =>
  generate(count, seed, ({ pick, fillers, index }) => {
    const [label, cue] = Object.entries(cues)[index % Object.keys(cues).length];
    const others = (least) => fillers(least).filter((word) => word !== 'the');
    return { text: [...others(0), cue, '<e>', pick(['rain', 'Ann']), '</e>', ...others(1)].join(' '), label };
  });

export const TOPICS = { weather: 'rain', person: 'Ann', day: 'Monday' };

/** Texts with any number of labels, each of which is told by a word. */
export const multiLabelled = (count, seed = 0, cues = TOPICS) =>
  generate(count, seed, ({ pick, fillers }) => {
    const labels = Object.keys(cues).filter(() => pick([true, false]));
    const others = (least) => fillers(least).filter((word) => !Object.values(cues).includes(word));
    return {
      text: ['the', ...labels.flatMap((label) => [cues[label], ...others(0)]), ...others(1)].join(' '),
      labels,
    };
  });

export const textsOf = (documents) => documents.map(({ text }) => text);
export const placesOf = ({ spans }) => spans.map(({ start, end, label }) => ({ start, end, label }));

/** A tag for each word of a toy sentence, with its full stop. */
export function bioTags({ text, spans }) {
  return [...text.matchAll(/\w+|\./g)].map(({ 0: word, index }) => {
    const span = spans.find(({ start, end }) => start <= index && index < end);
    return [word, span ? `${span.start === index ? 'B' : 'I'}-${span.label}` : 'O'];
  });
}

/** Settings under which `train` learns either task. */
export const LEARNING = {
  epochs: 8,
  learningRate: 0.01,
  weightDecay: 2,
  batchSize: 8,
  freezeEmbeddings: false,
  dropout: false,
  threads: 1,
};
