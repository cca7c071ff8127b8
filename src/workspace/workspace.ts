// The text that models are fitted to, with what the source makes of it.
import { AcclimateError } from '../errors.js';
import type { ModelState } from '../model/state.js';
import { lacksTarget } from '../pipeline/segments.js';
import { type Control, startStage } from '../progress.js';
import type { Document } from '../text/document.js';
import { type Census, takeCensus } from './census.js';
import { Corpus, type Resources, type Outputs } from './corpus.js';
import { denoised } from './denoise.js';
import { EvenSample, MOST_QUOTED_TOKENS } from './quotes.js';
import { type Sample, sampleDocuments, type Sampling } from './sample.js';
import type { FitSettings } from '../training/settings.js';

/** The settings that decide which text is read. */
export function readingSettings({ denoise, sampleTokens, sampleSeed, maxSentenceTokens }: FitSettings) {
  const sampling: Sampling | undefined =
    sampleTokens === null
      ? undefined
      : { tokens: sampleTokens, seed: sampleSeed, mostSentenceTokens: maxSentenceTokens };
  return { denoise, sampling };
}

export interface TargetOptions extends Control, ReturnType<typeof readingSettings> {
  /** What reads the text again, once it is tokenised. */
  keptFor: 'training' | 'quotes' | undefined;
  warn: (message: string) => void;
}

export class Target {
  #outputs: Outputs | undefined;
  #census: Census | undefined;

  private constructor(
    /** As it reads this corpus. */
    readonly source: ModelState,
    readonly corpus: Corpus,
    /** Of the data, of which the corpus may be a sample. */
    readonly size: Sample['whole'],
    /** For the report, in case the corpus was too large to keep its text. */
    readonly quotable: Document[],
    private readonly control: Control,
  ) {}

  static async read(
    resources: Resources,
    source: ModelState,
    documents: AsyncIterable<Document> | Iterable<Document>,
    options: TargetOptions,
  ): Promise<Target> {
    const { denoise, sampling, keptFor, warn } = options;
    const quotable = new EvenSample();
    const seen = { text: false, denoised: 0 };
    async function* cleaned() {
      for await (const document of documents) {
        const clean = denoise > 0 ? denoised(document, denoise) : document;
        seen.denoised += Number(clean !== document);
        seen.text ||= /\S/.test(clean.text);
        if (keptFor === 'quotes') quotable.add(clean);
        yield clean;
      }
    }
    const advance = startStage(options, 'read');
    const sample =
      sampling && (await sampleDocuments(cleaned(), source.reader, sampling, advance, resources.team));
    const corpus = await Corpus.read(resources, sample?.documents ?? cleaned(), source.reader, {
      keptTokens: keptFor ? { training: Infinity, quotes: MOST_QUOTED_TOKENS }[keptFor] : 0,
      ...(!sample && { advance }),
    });
    const size = sample?.whole ?? corpus.size;
    if (!seen.text || size.sentences === 0) {
      throw new AcclimateError(
        'EMPTY_CORPUS',
        'The data holds no text to train on. Check the paths, and that the files are not blank.',
      );
    }
    if (denoise > 0)
      warn(
        `Denoising left out the first ${denoise} line(s) of ${seen.denoised} document(s). A dev score on such text is not comparable with one on whole files.`,
      );

    // Where most inputs have a target, the model is one that classifies targets.
    const { count, firstMissing } = corpus.targets;
    const needsTarget = count > 0 && 2 * count >= corpus.size.documents;
    if (needsTarget && firstMissing) throw lacksTarget(firstMissing, source.reader.markers);
    const reader = { ...source.reader, needsTarget: source.reader.needsTarget || needsTarget };
    return new Target({ ...source, reader }, corpus, size, quotable.documents, options);
  }

  readonly sourceOutputs = async (): Promise<Outputs> => {
    const { members, precision } = this.source.network;
    return (this.#outputs ??= await this.corpus.encode(
      this.corpus.resources.scope,
      members[0].model,
      precision,
      startStage(this.control, 'encode', this.corpus.size.tokens),
    ));
  };

  readonly sourceCensus = async (): Promise<Census> =>
    (this.#census ??= await takeCensus(this.corpus.resources.scope, this.corpus, {
      state: this.source,
      outputs: [await this.sourceOutputs()],
    }));
}
