// The yardstick's shifts, each as records that adapt() and evaluate() take.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readAll } from '../../dist/formats/index.js';
import { withModel } from '../../dist/model/lend.js';
import { sampleDocuments } from '../../dist/workspace/sample.js';

const NER = { model: 'dslim/bert-base-NER', scoring: { ignore: ['MISC'] } };

const SENTIMENT = 'distilbert/distilbert-base-uncased-finetuned-sst-2-english';

export const SIX_SHIFTS = ['food-security', 'clinical', 'twitter', 'wikipedia', 'sec-filings', 'reviews'];

/**
 * @typedef {object} Shift
 * @property {string} model
 * @property {string} gold
 * @property {{ ignore?: string[], labelMap?: Record<string, string> }} scoring
 * @property {boolean} [ownTypes] whether the corpus's types replace the source's
 * @property {{ labels: string, text: string }} [split] where the corpus keeps these apart from `gold`, all of which is then scored
 * @property {string} [taught] a language model's answers, and the examples that it saw, without ".conll"
 * @property {(fields: string[]) => { text: string, label: string | undefined }} [row] reads a line of a table with no header
 */

/**
 * @param {{ data: string, models: string }} folders
 * @returns {Record<string, Shift>}
 */
export function shiftsIn({ data, models }) {
  /** @type {(domain: string, scored: string) => Shift} */
  const crossner = (domain, scored) => {
    const [labels, text, gold] = ['train', 'dev', scored].map((part) =>
      join(data, `ner/crossner/${domain}/${part}.txt`),
    );
    return { model: NER.model, scoring: {}, ownTypes: true, gold, split: { labels, text } };
  };
  /** @type {(rating: number, least: number) => string | undefined} */
  const polarity = (rating, least) =>
    rating >= least ? 'POSITIVE' : rating <= -least ? 'NEGATIVE' : undefined;
  return {
    'food-security': {
      model: join(models, 'time-news'),
      gold: join(data, 'time/food-security'),
      scoring: {},
    },
    clinical: {
      model: join(models, 'negation-biomedical'),
      gold: join(data, 'negation/clinical.tsv'),
      scoring: {},
    },
    twitter: { ...NER, gold: join(data, 'ner/twitter/a.conll'), taught: join(data, 'taught/twitter-a') },
    wikipedia: { ...NER, gold: join(data, 'ner/wikigold') },
    'sec-filings': { ...NER, gold: join(data, 'ner/sec-filings') },
    reviews: {
      model: SENTIMENT,
      gold: join(data, 'sentiment/amazon_cells_labelled.txt'),
      scoring: { labelMap: { 0: 'NEGATIVE', 1: 'POSITIVE' } },
    },
    web: { ...NER, gold: join(data, 'ner/web') },
    tweebank: { ...NER, scoring: {}, gold: join(data, 'ner/tweebank') },
    poems: {
      ...{ model: SENTIMENT, scoring: {}, gold: join(data, 'sentiment/poems.tsv') },
      row: ([, text, rating]) => ({ text, label: rating === '2' ? undefined : polarity(Number(rating), 1) }),
    },
    editorials: {
      ...{ model: SENTIMENT, scoring: {}, gold: join(data, 'sentiment/editorials.txt') },
      row: ([, rating, text]) => ({ text, label: polarity(Number(rating), 0.5) }),
    },
    'ai-dev': crossner('ai', 'dev'),
    ai: { ...crossner('ai', 'test'), taught: join(data, 'taught/ai') },
    politics: crossner('politics', 'test'),
    wnut17: { model: NER.model, scoring: {}, ownTypes: true, gold: join(data, 'ner/wnut17') },
    // Controls: other tweets, and text like the source's own, on which a method should do no harm.
    'twitter-h': { ...NER, gold: join(data, 'ner/twitter/h.conll') },
    biomedical: {
      model: join(models, 'negation-biomedical'),
      gold: join(data, 'negation/cancer-genetics-dev.tsv'),
      scoring: {},
    },
  };
}

/** @param {Pick<Shift, 'gold' | 'row'>} shift */
export async function goldOf({ gold, row }) {
  const lines = row ? readFileSync(gold, 'utf8').trimEnd().split(/\r?\n/) : [];
  const rows = row && lines.map((line) => row(line.split('\t')));
  const documents = await readAll(rows ?? gold, { onWarning: () => undefined });
  return documents.filter(({ spans, label }) => spans ?? label !== undefined);
}

/**
 * A seeded sample of the sentences of some documents, with their gold.
 * @param {import('../../dist/index.js').Model} model
 * @param {Awaited<ReturnType<typeof goldOf>>} documents
 * @param {number} tokens
 * @param {number} seed
 */
export function sampleOf(model, documents, tokens, seed) {
  return withModel(model, {}, async ({ reader }) => {
    const sample = await sampleDocuments(documents, reader, { tokens, seed, mostSentenceTokens: null });
    return sample.documents.map(({ text, spans, label }, id) => ({ id, text, spans, label }));
  });
}
