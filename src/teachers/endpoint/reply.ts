// Finds the JSON in a reply from a server that does not hold its model to the schema.

/** Each is tried from every opening bracket, so more would take quadratic time. */
const MOST_ATTEMPTS = 50;
const STRING_OR_BRACKET = /"(?:[^"\\]|\\.)*"|[[\]{}]/gs;

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Just past the bracket that closes the one at `start`. */
function closeOf(text: string, start: number): number | undefined {
  let depth = 0;
  for (const { 0: found, index } of text.slice(start).matchAll(STRING_OR_BRACKET)) {
    depth += Number('[{'.includes(found)) - Number(']}'.includes(found));
    if (depth === 0) return start + index + 1;
  }
  return undefined;
}

/** What may be the answer, the likeliest first. A model gives it last, after whatever it thinks or quotes. */
export function valuesIn(reply: string): unknown[] {
  const whole = parsed(reply);
  if (whole !== undefined) return [whole];
  // Some templates write the opening tag themselves.
  const text = reply.replace(/^[^]*<\/think(ing)?>/, '').trim();
  if (text.startsWith('<think')) return [];
  const unfenced = /```(?:json)?([^`]*)```/.exec(text)?.[1] ?? text;
  const objects: unknown[] = [];
  for (let start = text.indexOf('{'), attempts = 0; start >= 0 && attempts < MOST_ATTEMPTS; attempts++) {
    const end = closeOf(text, start);
    const value = end && parsed(text.slice(start, end));
    if (value) objects.unshift(value);
    start = text.indexOf('{', value ? end : start + 1);
  }
  // In prose, a list in brackets is too easily something else.
  return [...objects, parsed(unfenced) ?? unfenced.trim().replace(/\.$/, '')];
}
