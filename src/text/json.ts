const [QUOTE, BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

/** Asked of the text, since JSON.parse would first build all the levels. */
export function nestsDeeperThan(limit: number, json: string): boolean {
  let [depth, inString] = [0, false];
  for (let at = 0; at < json.length && depth <= limit; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) inString = !inString;
    else if (inString) at += Number(code === BACKSLASH);
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) depth++;
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) depth--;
  }
  return depth > limit;
}
