import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const executablePath =
  process.env.ACCLIMATE_TEST_CHROMIUM ??
  process.env.PATH.split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find(existsSync);

let browser;
afterAll(() => browser?.close());

export function inChromium(title, body) {
  if (executablePath) return describe(title, body);
  const reason = 'there is no Chromium on PATH, and ACCLIMATE_TEST_CHROMIUM names none';
  process.stderr.write(`Skipped "${title}": ${reason}.\n`);
  describe.skip(`${title} (skipped: ${reason})`, body);
}

/** Opens a file offline, or an address. `events` gets every request for anything else, and every dialog, error and refusal. */
export async function open(file, options) {
  const { chromium } = createRequire(import.meta.url)('playwright-core');
  browser ??= await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  const isServed = file.startsWith('http:');
  const page = await browser.newPage({ offline: !isServed, ...options });
  const url = isServed ? file : pathToFileURL(file).href;
  const events = [];
  page.on('request', (request) => request.url().startsWith(url) || events.push(request.url()));
  page.on('console', (message) => events.push(message.text()));
  page.on('pageerror', (error) => events.push(error.message));
  page.on('dialog', (dialog) => events.push(dialog.message()) && dialog.dismiss());
  await page.goto(url);
  const texts = async (selector) =>
    (await page.locator(selector).allTextContents()).map((text) => text.replace(/\s+/g, ' ').trim());
  const rows = (selector) =>
    page
      .locator(`${selector} tbody tr`)
      .evaluateAll((all) => all.map(({ cells }) => Array.from(cells, (cell) => cell.textContent.trim())));
  return { page, events, texts, rows };
}
