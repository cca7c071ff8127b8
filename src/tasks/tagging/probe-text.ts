// The text on which a tagger's conventions are told. It depends on the vocabulary alone.

/** Entities of the usual kinds, with words of many pieces, and words that hold more than one entity. */
export const ENGLISH = [
  'Kwabena Oyelaran of Brightwater Holdings met Angela Smith in Ouagadougou and Paris on Friday.',
  'The call lasted 3hours, from 1530 GMT to 7pm on Monday, in Jan1999.',
  'Filed 19991108, at 1030am.',
  'She took 25mg of hydrochlorothiazide for pyelonephritis.',
];

/** A vocabulary that was made for English has each of these whole. */
export const ENGLISH_WORDS = ['which', 'because', 'would', 'their', 'between'];

const ROUNDS = 4;
const SENTENCES = 4;
const MOST_COMPOUNDS = 4;

export const isMostlyLatin = (words: string[]) =>
  words.filter((word) => /^\p{sc=Latin}/u.test(word)).length > words.length / 2;

/** Gives `words` out one by one, from all over the list. */
function dealer(words: string[]): () => string {
  let dealt = 0;
  return () => words[Math.floor(((++dealt * Math.SQRT2) % 1) * words.length)];
}

/** Rounds of sentences in which common words stand around rarer ones, many of which are names. */
export function sentencesOf(vocabulary: string[]): string[][] {
  // WordPiece lists every character, and only in a vocabulary for Chinese are those the words.
  const longer = vocabulary.filter((word) => word.length > 1);
  const ideographs = vocabulary.filter((word) => /^\p{sc=Han}$/u.test(word));
  const words = ideographs.length > longer.length ? ideographs : longer;
  if (words.length === 0) return [];
  const isCapitalised = (word: string) => /^\p{Lu}/u.test(word);
  const orAll = (some: string[]) => (some.length > 0 ? some : words);
  const common = dealer(orAll(words.filter((word) => !isCapitalised(word))).slice(0, 40));
  const [name, any] = [dealer(orAll(words.filter(isCapitalised))), dealer(words)];
  const sentence = () =>
    `${common()} ${name()} ${common()} ${common()} ${any()}, ${common()} ${name()} ${common()} ${any()}.`;
  return Array.from({ length: ROUNDS }, () => Array.from({ length: SENTENCES }, sentence));
}

/** Hours, days and years. A sample of a vocabulary would miss them, and time taggers are those that label pieces. */
const DURATIONS = new Set(
  `hours days years Stunden Tage Jahre heures jours ans horas días dias años anos ore giorni anni uur dagen jaar
  timmar timer dagar dage godziny dni lata hodiny tuntia päivää saat gün yıl jam hari tahun giờ ngày часа дня года
  години дні роки ώρες ημέρες χρόνια ساعات أيام سنوات ساعت روز שעות ימים שנים घंटे दिन साल 시간 개월`
    .toLowerCase()
    .split(/\s+/),
);

/** Words that may hold two entities, as `3hours` and `1530` do, and entities with an ending that opens nothing. */
export function compoundsOf(vocabulary: string[], entities: string[], context: string): string[] {
  const durations = vocabulary.filter((word) => DURATIONS.has(word.toLowerCase())).slice(0, MOST_COMPOUNDS);
  const names = [...new Set(entities)].slice(0, MOST_COMPOUNDS);
  return [
    ...durations.map((word) => `${context} 3${word}.`),
    ...names.map((word) => `${context} ${word}${word.slice(-2)}.`),
    `${context} 1530 GMT, ${context} 1045 GMT, ${context} 1820 GMT.`,
  ];
}
