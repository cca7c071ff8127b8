import { printable } from '../text/display.js';

/** How every report's title starts. */
export const TITLE = 'acclimate report';

/** Made only by `html`, so every string that has gone into it was escaped. */
class Markup {
  constructor(readonly source: string) {}
}

export type { Markup };
export type Content = Markup | string | number | false | undefined | readonly Content[];

/** All but plain white space and the marks that right-to-left text needs, which reorder nothing far away. */
const MAY_BE_UNPRINTABLE = /[^\t\n\r\u061c\u200e\u200f]+/g;

function render(content: Content): string {
  if (content === undefined || content === false) return '';
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(render).join('');
  return String(content)
    .replace(MAY_BE_UNPRINTABLE, printable)
    .replace(/[&<>"']/g, (found) => `&#${found.charCodeAt(0)};`);
}

/** A template in which every value is text, unless it was made by this function. */
export function html(literals: TemplateStringsArray, ...values: Content[]): Markup {
  const unindented = (literal: string) => literal.replace(/\n\s+/g, '\n');
  return new Markup(literals.map((literal, index) => unindented(literal) + render(values[index])).join(''));
}
