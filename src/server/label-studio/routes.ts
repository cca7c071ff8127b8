// Label Studio's protocol for an ML backend: health, set-up and predictions.
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { z } from 'zod';
import { AcclimateError } from '../../errors.js';
import { parseMarkup } from '../../formats/gold/markup.js';
import { rangeFromIndices } from '../../formats/gold/ranges.js';
import { sum } from '../../numbers.js';
import { parseOptions } from '../../options.js';
import type { Answered, InputRecord } from '../../text/document.js';
import { Offsets } from '../../text/offsets.js';
import { objectIn } from '../http.js';
import type { Served } from '../served.js';
import { type Project, readProject } from './project.js';

type Prediction = Answered['prediction'];

/** It sends many tasks at once, each with its annotations. */
const MEBIBYTES = 8;
const MOST_PROJECTS = 100;

const project = z.union([z.string().max(200), z.number()]).nullish();
const setupSchema = z.object({ project, schema: z.string() });
const predictSchema = z.object({
  project,
  label_config: z.string().nullish(),
  tasks: z.array(z.object({ data: z.record(z.string(), z.unknown()) })),
});

function inputOf(data: Record<string, unknown>, { key }: Project, index: number): InputRecord {
  const nested = key
    .split('.')
    .reduce<unknown>((within, part) => (Object(within) as typeof data)[part], data);
  // The last is for a file of plain lines.
  const text = data[key] ?? nested ?? data.$undefined$;
  if (typeof text !== 'string' && typeof text !== 'number')
    throw new AcclimateError(
      'INPUT_INVALID',
      `Task ${index + 1} of this request has no text where the project's <Text> looks for it.`,
    );
  // The tasks that `suggest` writes show a target in a marked copy of their text.
  const plain = key === 'target_in_text' && typeof data.text === 'string' ? data.text : undefined;
  const target = plain ? parseMarkup(String(text), plain)?.at(0) : undefined;
  return plain && target
    ? { text: plain, target: { start: target.start, end: target.end } }
    : { text: String(text) };
}

function resultOf(text: string, prediction: Prediction, { from_name, to_name, names }: Project) {
  if ('spans' in prediction) {
    const offsets = new Offsets(text);
    return prediction.spans
      .filter(({ label }) => names.has(label))
      .map((span, index) => ({
        ...{ id: `span${index}`, from_name, to_name, type: 'labels', score: span.score },
        value: { ...rangeFromIndices(span, offsets), text: span.text, labels: [names.get(span.label)] },
      }));
  }
  const found = ('labels' in prediction ? prediction.labels : [prediction.label ?? '']).filter((label) =>
    names.has(label),
  );
  const score = Math.min(...found.map((label) => prediction.scores[label]));
  const value = { choices: found.map((label) => names.get(label)) };
  return found.length > 0 ? [{ from_name, to_name, type: 'choices', score, value }] : [];
}

export function labelStudioRoutes(
  served: Served,
  queued: MiddlewareHandler,
  predict: (c: Context, inputs: InputRecord[]) => Promise<Prediction[]>,
): Hono {
  /** For a client that gives a project's XML only at its set-up. */
  const interfaces = new Map<unknown, string>();
  function projectOf(xml = ''): Project {
    const { model } = served.current;
    return readProject(xml, model.labels, model.kind === 'tagger' ? 'Labels' : 'Choices');
  }
  const version = () => ({ model_version: `acclimate-${served.current.identity.version}` });

  const app = new Hono();
  app.on('GET', ['/', '/health'], (c) => c.json({ status: 'UP' }));
  app.post('/setup', async (c) => {
    const given = parseOptions(setupSchema, await objectIn(c), 'field');
    projectOf(given.schema);
    if (interfaces.size >= MOST_PROJECTS) interfaces.clear();
    interfaces.set(given.project, given.schema);
    return c.json(version());
  });
  app.post('/predict', queued, async (c) => {
    const {
      tasks,
      label_config: xml,
      ...given
    } = parseOptions(predictSchema, await objectIn(c, MEBIBYTES), 'field');
    const [own, answering] = [projectOf(xml ?? interfaces.get(given.project)), version()];
    const inputs = tasks.map(({ data }, index) => inputOf(data, own, index));
    const results = (await predict(c, inputs)).map((prediction, index) => {
      const result = resultOf(inputs[index].text, prediction, own);
      const score = result.length > 0 ? sum(result.map((each) => each.score)) / result.length : undefined;
      return { ...answering, score, result };
    });
    return c.json({ results });
  });
  // It tells of every annotation. This model does not learn from them.
  app.post('/webhook', (c) => c.json({ status: 'ignored' }));
  return app;
}
