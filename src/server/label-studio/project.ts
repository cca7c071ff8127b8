// A project's labelling interface, which is XML: where its text is, and what it calls the model's labels.
import sax from 'sax';
import { AcclimateError } from '../../errors.js';
import { listLabels, spellingKey } from '../../scoring/index.js';

interface Element {
  name: string;
  attributes: Partial<Record<string, string>>;
  /** Its labels or choices. */
  options: Element['attributes'][];
}

export interface Project {
  from_name: string;
  to_name: string;
  /** Of a task's data. */
  key: string;
  /** By the model's label. One that the project lacks is not suggested. */
  names: Map<string, string>;
}

const unsuited = (message: string) => new AcclimateError('INPUT_INVALID', message);

/** Label Studio takes tags and attributes in any letter case, which the loose parser lowers. */
function elementsOf(xml: string): Element[] {
  const parser = sax.parser(false, { lowercase: true });
  const elements: Element[] = [];
  let control: Element | undefined;
  parser.onopentag = ({ name, attributes }) => {
    const own = { name, attributes: attributes as Element['attributes'], options: [] };
    if (name === 'label' || name === 'choice') control?.options.push(own.attributes);
    else elements.push(own);
    if (name === 'labels' || name === 'choices') control = own;
  };
  parser.onerror = () => {
    throw unsuited("The project's labelling interface is not well formed. Check it in Label Studio.");
  };
  parser.write(xml).close();
  return elements;
}

function namesIn({ options }: Element, labels: readonly string[]): Map<string, string> {
  const bySpelling = new Map<string, string>();
  for (const { value = '', alias, predicted_values: others = '' } of options)
    for (const name of [...others.split(','), alias ?? '', value].filter(Boolean))
      bySpelling.set(spellingKey(name.trim()), alias ?? value);
  return new Map(
    labels.flatMap((label) => [bySpelling.get(spellingKey(label)) ?? []].flat().map((name) => [label, name])),
  );
}

/** Of several controls, it takes the one that has most of the labels. */
export function readProject(xml: string, labels: readonly string[], tag: 'Labels' | 'Choices'): Project {
  const elements = elementsOf(xml);
  const texts = new Map(
    elements.filter(({ name }) => name === 'text').map(({ attributes }) => [attributes.name, attributes]),
  );
  const best = elements
    .filter(({ name, attributes }) => name === tag.toLowerCase() && texts.has(attributes.toname))
    .map((control) => ({ ...control, names: namesIn(control, labels) }))
    .sort((a, b) => b.names.size - a.names.size)
    .at(0);
  if (!best?.names.size)
    throw unsuited(
      `The project needs <${tag}> on a <Text>, with one of the model's labels (${listLabels([...labels])}). To keep a name of your own, add predicted_values="LABEL" to it.`,
    );
  const { name = '', toname = '' } = best.attributes;
  const { value = '', valuetype } = texts.get(toname) ?? {};
  if (valuetype === 'url' || !value.startsWith('$'))
    throw unsuited(
      'The project\'s <Text> must hold the text itself, as in value="$text". No address is fetched.',
    );
  return { from_name: name, to_name: toname, key: value.slice(1), names: best.names };
}
