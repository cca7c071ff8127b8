// examples/browser.html, with a distilled export.
import { createReadStream } from 'node:fs';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { distill, toyTagger } from '../api/support.js';
import { listen } from '../pretrained/mock-hub.js';
import { inChromium, open } from '../report/browser.js';
import { bioTags, tagged, textsOf } from '../support/toy.js';
import { exported } from './support.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const TYPES = {
  '': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
};

inChromium('a distilled export in int8', () => {
  test('tags text in the browser, with nothing from another host', async () => {
    const call = {
      model: (await toyTagger()).model,
      data: textsOf(tagged(300, 1)),
      tokens: 3000,
      learningRate: 0.005,
    };
    const folder = await exported((await distill(call)).model, { int8: true });
    const server = await listen(({ url }, response) => {
      const file = url.startsWith('/served/')
        ? join(folder, url.slice(8))
        : join(root, url === '/' ? 'examples/browser.html' : url);
      const stream = createReadStream(file).on('error', () => response.writeHead(404).end());
      stream.on('open', () =>
        stream.pipe(response.setHeader('content-type', TYPES[extname(url)] ?? 'application/octet-stream')),
      );
    });
    try {
      const { page, events, texts } = await open(`${server.url}/`);
      for (const gold of tagged(3, 2)) {
        await page.locator('ol').evaluate((list) => list.replaceChildren());
        await page.getByLabel('Text').fill(gold.text);
        await page.keyboard.press('Enter');
        await page.locator('li').first().waitFor();
        // A word's tag is its first piece's.
        const tags = bioTags(gold).filter(([, tag]) => tag !== 'O');
        const firsts = (await texts('li')).filter((line) => /^[A-Z]/.test(line));
        expect(firsts).toEqual(tags.map(([word, tag]) => expect.stringMatching(`^${word[0]}\\w* ${tag}$`)));
      }
      expect(events.filter((event) => /^https?:/.test(event))).toEqual([]);
    } finally {
      server.close();
    }
  });
});
