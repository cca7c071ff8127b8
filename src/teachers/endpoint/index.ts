// A language model behind an OpenAI-compatible endpoint as the teacher. Import it only when needed: its client is large.
import { AcclimateError } from '../../errors.js';
import type { Document } from '../../text/document.js';
import { hashOf } from '../../training/hash.js';
import type { Asker } from '../ask.js';
import type { EndpointChoice } from '../choice.js';
import { FORMS, UNUSABLE } from '../forms.js';
import { namerOf, type Syllabus } from '../syllabus.js';
import { allowedAddress } from './address.js';
import { Chat } from './chat.js';
import { promptOf } from './prompt.js';
import { valuesIn } from './reply.js';

const TIMEOUT_SECONDS = 300;
/** A rough rule, for the estimate alone. */
const [BYTES_PER_TOKEN, TOKENS_PER_MESSAGE] = [3.5, 4];
/** An answer may take this many tokens, and one more for each character of its text and of the labels' names. */
const SPARE_TOKENS = 200;
const MOST_TOKENS = 2000;

export interface Briefing {
  allowHosts: readonly string[] | undefined;
  /** Their text. */
  guidelines: string | undefined;
  examples: readonly Document[];
  signal: AbortSignal | undefined;
}

export interface Endpoint extends Asker {
  /** Of the model, fit to be shown. */
  name: string;
  chat: Chat;
}

/** Sends no text. It asks for the server's models if `choice` names none. */
export async function openEndpoint(
  choice: EndpointChoice,
  syllabus: Syllabus,
  briefing: Briefing,
): Promise<Endpoint> {
  const { task, names, labelMap } = syllabus;
  if (names.length === 0) {
    const message = 'A language model must be told the labels. Name them with --label-set (labelSet).';
    throw new AcclimateError('OPTION_INVALID', message);
  }
  const chat = new Chat(allowedAddress(choice.url, briefing.allowHosts), choice.timeout ?? TIMEOUT_SECONDS);
  const model = choice.name ?? (await chat.onlyModel(briefing.signal));
  const { schema, messagesFor } = promptOf(syllabus, briefing.examples, briefing.guidelines);
  // It is told the wanted names, so those are not renamed.
  const renamings = Object.fromEntries(Object.entries(labelMap).filter(([label]) => !names.includes(label)));
  const nameOf = namerOf({ ...syllabus, open: false, labelMap: renamings });
  return {
    name: chat.shown(model),
    chat,
    remedy: 'Try a larger model, a server that keeps to a JSON schema, or examples in --labelled (labelled).',
    keyOf: (document) => hashOf([model, messagesFor(document), renamings]),
    tokensOf: (document) =>
      Math.round(
        messagesFor(document).reduce(
          (sum, { content }) => sum + TOKENS_PER_MESSAGE + Buffer.byteLength(content) / BYTES_PER_TOKEN,
          0,
        ),
      ),
    async ask(document, signal) {
      const maxTokens = Math.min(MOST_TOKENS, SPARE_TOKENS + document.text.length + names.join().length);
      const reply = await chat.reply({ model, messages: messagesFor(document), schema, maxTokens }, signal);
      for (const value of valuesIn(reply)) {
        const answer = FORMS[task.name].read(value, document.text, nameOf);
        if (answer) return answer;
      }
      return UNUSABLE;
    },
  };
}
