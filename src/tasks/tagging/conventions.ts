// A config lists a tagger's labels, but not whether it was trained on words or on pieces, whether an entity opens
// with B- or I-, nor always which label is none. Its answers on a fixed text tell, the same for every corpus.
import { outsideOf, parseTags, type Tag } from '../../formats/tags.js';
import { argmax, softmax } from '../../numbers.js';
import { type SchemeName, schemeOfLabels, withOutside } from '../../pipeline/scheme.js';
import type { Sequences, Tokenized, UnitKind } from '../../pipeline/sequences.js';
import { TokenizerThread } from '../../pipeline/tokenizer-thread.js';
import { withoutSpaces } from '../../pretrained/tokenizer/files.js';
import { type TokenizerFiles, TokenizerInput } from '../../pretrained/tokenizer/input.js';
import { wordsOf } from '../../pretrained/tokenizer/words.js';
import { compoundsOf, ENGLISH, ENGLISH_WORDS, isMostlyLatin, sentencesOf } from './probe-text.js';

export interface Conventions {
  units: UnitKind;
  scheme: SchemeName;
  /** The label of what is in no entity; null where every word has a tag, as with parts of speech. */
  outside: string | null;
}

export interface Probed {
  labels: readonly string[];
  files: TokenizerFiles;
  tokenizer: TokenizerThread;
  maxTokens: number;
  logitsOf(sequences: Sequences): Promise<Float32Array>;
}

/** What the model says of one piece. */
interface Answer {
  /** The word that the piece starts, if it starts one. */
  word: string | undefined;
  label: string;
  tag: Tag | undefined;
  sure: boolean;
  doubt: number;
}

const SURE = 0.8;

/** Each unit's text, by its place. A probe's sentence is never blank, so each has a sequence. */
function unitsOf(texts: string[], { sequenceCounts, unitCounts, unitStarts, unitEnds }: Tokenized) {
  const owners = (counts: Int32Array) =>
    Array.from(counts).flatMap((count, at) => Array<number>(count).fill(at));
  const segments = owners(sequenceCounts);
  return owners(unitCounts).map((sequence, unit): [place: string, text: string] => [
    `${segments[sequence]}:${unitStarts[unit]}`,
    texts[segments[sequence]].slice(unitStarts[unit], unitEnds[unit]),
  ]);
}

async function ask(model: Probed, texts: string[]): Promise<Answer[]> {
  if (texts.length === 0) return [];
  const { labels, tokenizer, maxTokens } = model;
  const segments = texts.map((text) => ({ text }));
  const pieces = await tokenizer.tokenize({ segments, units: 'pieces', maxTokens });
  const words = new Map(unitsOf(texts, await tokenizer.tokenize({ segments, units: 'words', maxTokens })));
  const logits = await model.logitsOf(pieces);
  const tags = parseTags(withOutside(labels, outsideOf(labels)));
  return unitsOf(texts, pieces).map(([place], row) => {
    const probabilities = softmax(logits.subarray(row * labels.length, (row + 1) * labels.length));
    const best = argmax(probabilities);
    const [sure, doubt] = [probabilities[best] > SURE, 1 - probabilities[best]];
    return { word: words.get(place), label: labels[best], tag: tags[best], sure, doubt };
  });
}

function tally(answers: Answer[]) {
  const seen = { newInsideWord: 0, repeatedInsideWord: 0, openedByB: 0, openedByI: 0 };
  let wordType: string | undefined;
  answers.forEach(({ word, tag, sure }, unit) => {
    if (word !== undefined) {
      if (tag?.prefixed && sure && tag.type !== wordType) seen[tag.opens ? 'openedByB' : 'openedByI']++;
      wordType = tag?.type;
    } else if (tag?.prefixed && tag.opens) {
      const before = answers[unit - 1];
      if (tag.type === before.tag?.type) seen.repeatedInsideWord++;
      else if (sure && before.sure && before.tag?.prefixed) seen.newInsideWord++;
    }
  });
  return seen;
}

/** The label of most words and of most punctuation. No part of speech is both, in any language. */
function outsideIn(answers: Answer[]): string | null {
  const majority = (pattern: RegExp) => {
    const labels = answers.filter(({ word = '' }) => pattern.test(word)).map(({ label }) => label);
    return labels.find((label) => labels.filter((other) => other === label).length > labels.length / 2);
  };
  const label = majority(/^\p{L}/u);
  return label !== undefined && label === majority(/^[.,]$/) ? label : null;
}

async function readsEnglish({ tokenizer, maxTokens }: Probed): Promise<boolean> {
  const segments = [{ text: `. ${ENGLISH_WORDS.join(' ')}` }];
  const { tokens } = await tokenizer.tokenize({ segments, maxTokens });
  // With the stop and the two special tokens. Unknown words would all be one token.
  return tokens.length === ENGLISH_WORDS.length + 3 && new Set(tokens).size === tokens.length;
}

/** Asks in English if the model reads it, and then in its own words, until it has shown how it opens entities. */
async function interview(model: Probed, hasPositions: boolean): Promise<Answer[]> {
  const answers: Answer[] = [];
  const hasShown = (least: number) => {
    const { openedByB, openedByI } = tally(answers);
    return hasPositions ? openedByB + openedByI >= least : answers.length > 0;
  };
  const isEnglish = await readsEnglish(model);
  if (isEnglish) answers.push(...(await ask(model, ENGLISH)));
  if (hasShown(2)) return answers;

  const words = wordsOf(new TokenizerInput(model.files));
  const rounds = sentencesOf(words);
  for (const texts of rounds) {
    answers.push(...(await ask(model, texts)));
    if (hasShown(8)) break;
  }
  if (!hasPositions) return answers;
  const entities = answers.flatMap(({ word, tag, sure }) => (word && tag?.prefixed && sure ? [word] : []));
  const context = answers.find(({ word, tag }) => word && !tag)?.word ?? '';
  const texts = compoundsOf(words, entities, context);
  // Names and times are much alike in the languages of one script.
  if (!isEnglish && isMostlyLatin(words)) texts.push(...ENGLISH);
  return [...answers, ...(await ask(model, texts))];
}

/**
 * What most taggers do stands unless the answers plainly show otherwise. For pieces, the model must be sure of new
 * entities inside words, and seldom do there what an untrained piece does, which is to open its word's entity again.
 */
export async function probeConventions(model: Probed): Promise<Conventions> {
  const scheme = schemeOfLabels(model.labels);
  const named = outsideOf(model.labels);
  if (scheme === 'plain' && named !== undefined) return { units: 'words', scheme, outside: named };
  const answers = await interview(model, scheme !== 'plain');
  const seen = tally(answers);
  const found = named === undefined ? outsideIn(answers) : named;
  return {
    units: seen.newInsideWord >= 2 + 2 * seen.repeatedInsideWord ? 'pieces' : 'words',
    scheme: scheme === 'bio' && seen.openedByI >= 2 + 4 * seen.openedByB ? 'iob1' : scheme,
    outside: answers.some(({ label, tag }) => label === found && tag?.prefixed) ? null : found,
  };
}

/**
 * The files of a tokenizer that drops spaces, if the model has never seen one. It is then much surer without them,
 * and not by finding less.
 */
export async function probeSpaces(model: Probed): Promise<TokenizerFiles | undefined> {
  const files = withoutSpaces(model.files);
  if (!files) return undefined;
  const texts = (await readsEnglish(model))
    ? ENGLISH
    : sentencesOf(wordsOf(new TokenizerInput(files))).flat();
  const weigh = async (tokenizer: TokenizerThread) => {
    const words = (await ask({ ...model, tokenizer }, texts)).filter(({ word }) => word !== undefined);
    const doubt = words.reduce((sum, word) => sum + word.doubt, 0) / words.length;
    return { doubt, found: words.filter(({ tag, sure }) => tag && sure).length };
  };
  const other = new TokenizerThread(files);
  try {
    const [spaced, unspaced] = [await weigh(model.tokenizer), await weigh(other)];
    const isSurer = unspaced.doubt < Math.min(0.1, 0.6 * spaced.doubt);
    return isSurer && unspaced.found >= Math.max(1, spaced.found) ? files : undefined;
  } finally {
    await other.release();
  }
}
