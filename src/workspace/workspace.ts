// What stays the same from one fit to the next: the source, the tokenised text and gold, the output of the frozen
// stages on them, and what the source makes of the text.
import type { EngineScope, Handle, Precision } from '../engine/index.js';
import { AcclimateError, type Warn } from '../errors.js';
import type { ListedPhrase } from '../formats/index.js';
import type { ModelState } from '../model/state.js';
import type { Reader } from '../pipeline/blocks.js';
import { lacksTarget } from '../pipeline/segments.js';
import type { Segment } from '../pipeline/sequences.js';
import { type Control, startStage } from '../progress.js';
import type { ScorerOptions } from '../scoring/index.js';
import { Hints } from '../tasks/index.js';
import type { Document, Documents } from '../text/document.js';
import { type Census, takeCensus } from './census.js';
import { type Caching, Corpus, type Outputs, type Resources } from './corpus.js';
import { denoised } from './denoise.js';
import { GoldSet } from './gold-set.js';
import { heldOut } from './held-out.js';
import { EvenSample, MOST_QUOTED_TOKENS } from './quotes.js';
import { type Sample, sampleDocuments, type Sampling } from './sample.js';
import type { Taught } from './taught.js';

/** What the user knows besides the text. */
export interface Knowledge {
  dev?: Document[] | undefined;
  test?: Document[] | undefined;
  labelled?: Document[] | undefined;
  /** Gold that is trained on as the data itself. */
  trained?: Document[] | undefined;
  hints?: ListedPhrase[] | undefined;
  taught?: Taught | undefined;
  /** Where the user has named all that is wanted. */
  labelSet?: readonly string[] | undefined;
  /** The model before its names were changed. Absent for a bare encoder. */
  original?: ModelState | undefined;
}

export interface WorkspaceOptions {
  /** How many lines to leave out at each document's start. */
  denoise: number;
  sampling: Sampling | undefined;
  /** What reads the text again, once it is tokenised. */
  keptFor: 'training' | 'quotes' | undefined;
  scoring: ScorerOptions;
  control: Control;
  warn: Warn;
}

/** How the source is run on the corpus. */
interface FirstPass {
  precision: Precision | undefined;
  /** Has its outputs from a stopped run, or else keeps them for one. */
  keeper?:
    | { outputs(corpus: Corpus, model: Handle<'model'>, encode: () => Promise<Outputs>): Promise<Outputs> }
    | undefined;
}

async function readText(
  resources: Resources,
  reader: Reader,
  documents: Documents,
  options: WorkspaceOptions,
) {
  const { denoise, sampling, keptFor, control, warn } = options;
  const quotable = new EvenSample();
  const seen = { text: false, denoised: 0 };
  async function* cleaned() {
    for await (const document of documents) {
      const clean = denoised(document, denoise);
      seen.denoised += Number(clean !== document);
      seen.text ||= /\S/.test(clean.text);
      if (keptFor === 'quotes') quotable.add(clean);
      yield clean;
    }
  }
  const advance = startStage(control, 'read');
  const sample = sampling && (await sampleDocuments(cleaned(), reader, sampling, advance, resources.team));
  const corpus = await Corpus.read(resources, sample?.documents ?? cleaned(), reader, {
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
  if (needsTarget && firstMissing) throw lacksTarget(firstMissing, reader.markers);
  return { corpus, size, needsTarget, quotable: quotable.documents };
}

export class Workspace {
  #outputs: Outputs | undefined;
  #census: Census | undefined;
  /** Gold that chooses, gold that is only scored, and gold to train on. */
  dev: GoldSet | undefined;
  test: GoldSet | undefined;
  labelled: Corpus | undefined;
  #caching: Caching | undefined;
  #firstPass: FirstPass = { precision: undefined };

  private constructor(
    /** As it reads this corpus. */
    readonly source: ModelState,
    readonly corpus: Corpus,
    /** Of the data, of which the corpus may be a sample. */
    readonly size: Sample['whole'],
    /** For the report, in case the corpus was too large to keep its text. */
    readonly quotable: Document[],
    readonly hints: Hints | undefined,
    readonly known: Knowledge,
    readonly scoring: ScorerOptions,
    readonly control: Control,
  ) {}

  static async open(
    resources: Resources,
    model: ModelState,
    documents: Documents,
    known: Knowledge,
    options: WorkspaceOptions,
  ): Promise<Workspace> {
    const { denoise, scoring, control, warn } = options;
    const { task, names } = model;
    const hints = known.hints && new Hints(known.hints, names, model.reader.cuts);
    const hintsOn = hints?.cuts === 2 ? (segment: Segment) => task.hintsOn(hints, segment) : undefined;
    const sampling = options.sampling && { ...options.sampling, hintsOn };
    const { corpus, size, needsTarget, quotable } = await readText(resources, model.reader, documents, {
      ...options,
      sampling,
    });
    const reader = { ...model.reader, needsTarget: model.reader.needsTarget || needsTarget };
    const workspace = new Workspace(
      { ...model, reader },
      corpus,
      size,
      quotable,
      hints,
      known,
      scoring,
      control,
    );

    workspace.labelled = known.labelled && (await Corpus.read(resources, known.labelled, reader));
    if (workspace.labelled?.size.units === 0)
      throw new AcclimateError('EMPTY_CORPUS', 'The labelled documents hold no text. Check the paths.');
    for (const name of ['dev', 'test'] as const) {
      const held = heldOut(name, known[name], known.labelled ?? known.trained, warn);
      const gold = name === 'dev' ? held?.map((document) => denoised(document, denoise)) : held;
      await task.checkGold?.(gold ?? [], reader, warn, control.signal);
      workspace[name] = gold && (await GoldSet.open(resources, gold, workspace.source, scoring));
    }
    return workspace;
  }

  /** From now on, every model that is run here must share the source's stages up to `depth`. */
  async freeze(caching: Caching, firstPass = this.#firstPass): Promise<void> {
    [this.#caching, this.#firstPass] = [caching, firstPass];
    for (const corpus of [this.corpus, this.labelled]) await corpus?.useCache(caching);
  }

  get depth(): number {
    return this.#caching?.depth ?? 0;
  }

  /** The same at another depth, whose features are computed anew. */
  async refreeze(depth: number): Promise<void> {
    if (this.#caching) await this.freeze({ ...this.#caching, depth });
  }

  /** More text to train on, for as long as `scope` lasts. */
  async read(scope: EngineScope, documents: Document[]): Promise<Corpus> {
    const corpus = await Corpus.read({ ...this.corpus.resources, scope }, documents, this.source.reader);
    if (this.#caching) await corpus.useCache(this.#caching);
    return corpus;
  }

  /** The names that the user's model lacks, and those of its own that are left out. */
  get changes(): Record<'added' | 'dropped', string[]> {
    const [had, has] = [this.known.original ?? this.source, this.source].map(({ names }) => new Set(names));
    if (this.source.spec.bare) return { added: [...has], dropped: [] };
    return {
      added: [...has].filter((name) => !had.has(name)),
      dropped: [...had].filter((name) => !has.has(name)),
    };
  }

  readonly sourceOutputs = async (): Promise<Outputs> => {
    const { corpus, control } = this;
    const [{ model }, { precision, keeper }] = [this.source.network.members[0], this.#firstPass];
    const encode = () =>
      corpus.encode(
        corpus.resources.scope,
        model,
        precision,
        startStage(control, 'encode', corpus.size.tokens),
      );
    return (this.#outputs ??= await (keeper?.outputs(corpus, model, encode) ?? encode()));
  };

  readonly sourceCensus = async (): Promise<Census> =>
    (this.#census ??= await takeCensus(this.corpus.resources.scope, this.corpus, {
      state: this.source,
      outputs: [await this.sourceOutputs()],
    }));
}
