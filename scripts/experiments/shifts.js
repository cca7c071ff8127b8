// The yardstick's shifts, each as records that adapt() and evaluate() take.
import { join } from 'node:path';
import { readAll } from '../../dist/formats/index.js';
import { withModel } from '../../dist/model/lend.js';
import { sampleDocuments } from '../../dist/workspace/sample.js';

const NER = { model: 'dslim/bert-base-NER', scoring: { ignore: ['MISC'] } };

export const SIX_SHIFTS = ['food-security', 'clinical', 'twitter', 'wikipedia', 'sec-filings', 'reviews'];

/**
 * @typedef {{ model: string, gold: string, scoring: { ignore?: string[], labelMap?: Record<string, string> } }} Shift
 * @param {{ data: string, models: string }} folders
 * @returns {Record<string, Shift>}
 */
export function shiftsIn({ data, models }) {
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
    twitter: { ...NER, gold: join(data, 'ner/twitter/a.conll') },
    wikipedia: { ...NER, gold: join(data, 'ner/wikigold') },
    'sec-filings': { ...NER, gold: join(data, 'ner/sec-filings') },
    reviews: {
      model: 'distilbert/distilbert-base-uncased-finetuned-sst-2-english',
      gold: join(data, 'sentiment'),
      scoring: { labelMap: { 0: 'NEGATIVE', 1: 'POSITIVE' } },
    },
    // Controls: other tweets, and text like the source's own, on which a method should do no harm.
    'twitter-h': { ...NER, gold: join(data, 'ner/twitter/h.conll') },
    biomedical: {
      model: join(models, 'negation-biomedical'),
      gold: join(data, 'negation/cancer-genetics-dev.tsv'),
      scoring: {},
    },
  };
}

/** @param {Shift} shift */
export async function goldOf({ gold }) {
  const documents = await readAll(gold, { onWarning: () => undefined });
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
