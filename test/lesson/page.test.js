// Whole jobs on the teaching page. With ACCLIMATE_TEST_SCREENSHOTS, each state is saved in that folder.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileOf, toyClassifier, toyTagger } from '../api/support.js';
import { jsonLines } from '../cli/run.js';
import { inChromium, open } from '../report/browser.js';
import { tinyModel } from '../support/models.js';
import { classified, multiLabelled, tagged } from '../support/toy.js';
import { serve } from './command.js';
import { answersIn, askable, newLesson } from './support.js';

const axe = createRequire(import.meta.url)('axe-core').source;

async function opened(model, rows, flags = [], options = {}) {
  const output = newLesson();
  const server = await serve([model, fileOf('data.jsonl', jsonLines(rows)), '-o', output, ...flags]);
  const { page, events, texts } = await open(server.address, options);
  page.setDefaultTimeout(20_000);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const answered = (count) => page.locator('#count', { hasText: new RegExp(`^${count} `) }).waitFor();
  const click = (name) => page.getByRole('button', { name, exact: true }).click();
  /** In light and in dark, wide and narrow. */
  async function audit(name) {
    await page.evaluate(axe);
    for (const [colorScheme, width] of [
      ['dark', 360],
      ['light', 1200],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 720 });
      const { violations } = await page.evaluate('axe.run({ iframes: false })');
      expect(violations.map(({ id, nodes }) => [name, id, nodes[0].html])).toEqual([]);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(width);
      const folder = process.env.ACCLIMATE_TEST_SCREENSHOTS;
      if (folder)
        await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), caret: 'initial' });
    }
  }
  await page.locator('#count').waitFor();
  const passage = () => page.locator('.passage').textContent();
  return { ...server, page, events, texts, press, answered, click, audit, passage, output };
}

inChromium('the teaching page', () => {
  let tagger;
  beforeAll(async () => (tagger = (await toyTagger()).output));

  test('a tagger is taught by keyboard alone, up to its finished model', async () => {
    const gold = tagged(120, 5);
    const { page, events, texts, press, answered, click, audit, passage, output } = await opened(
      tagger,
      gold,
    );
    const first = gold.find(
      (
        (text) => (row) =>
          row.text === text
      )(await passage()),
    );
    expect(await texts('.passage mark')).toEqual(
      first.spans.map(({ start, end }) => first.text.slice(start, end)),
    );
    await press('ArrowDown', 'Backspace', 'Escape', 'ArrowRight', '2');
    await audit('question');
    await press('Enter');
    await answered(1);
    const word = first.text.split(' ')[0];
    expect(answersIn({ output })[0].spans).toEqual([
      { start: 0, end: word.length, label: 'PER' },
      first.spans[1],
    ]);

    await page.locator('.offers').waitFor();
    await press('o');
    await page.locator('dialog[open]').waitFor();
    await audit('elsewhere');
    await press('Enter');
    await page.getByText(/^Marked \d+ places/).waitFor();
    expect(answersIn({ output }).filter(({ complete }) => complete === false).length).toBeGreaterThan(5);
    await press('u');
    await page.getByText('Marking those places was undone.').waitFor();
    await press('u');
    await answered(0);
    expect([await passage(), answersIn({ output })]).toEqual([first.text, []]);

    for (let count = 1; count <= 20; count++) {
      if (count === 5) await audit('check');
      if (await page.locator('.check').count()) {
        expect(await texts('.passage mark')).toEqual([]);
        const text = await passage();
        const { spans } = gold.find((row) => row.text === text);
        for (const { 0: own, index } of text.matchAll(/\w+/g)) {
          const span = spans.find(({ start, end }) => start <= index && index < end);
          await press(span && span.start < index ? 'Shift+ArrowRight' : 'ArrowRight');
          if (span?.end === index + own.length) await press(span.label === 'PER' ? '2' : '1');
        }
      }
      await press('Enter');
      await answered(count);
    }
    for (const { text, spans } of answersIn({ output })) expect(gold).toContainEqual({ text, spans });

    const waiting = await passage();
    await press('b');
    await page.getByText('Your earlier answer.').waitFor();
    await press('s');
    await page.getByText('The model’s guess.').waitFor();
    await page.reload();
    expect(await passage()).toBe(waiting);

    await click('Progress');
    await page.locator('.curve').waitFor();
    expect(await texts('.scores strong')).toEqual(['100', '100']);
    await audit('progress');
    await press('/');
    await page.getByRole('searchbox').fill('ann june');
    await page.getByRole('heading', { name: /^Found/ }).waitFor();
    await audit('search');
    await click('Finish');
    await click('Train the model');
    await page.getByText('Your model is ready').waitFor();
    await page.frameLocator('iframe').locator('#verdict').waitFor();
    await audit('finished');
    expect((await texts('pre'))[0]).toContain(`load(${JSON.stringify(join(output, 'model'))})`);
    expect(existsSync(join(output, 'model', 'model.safetensors'))).toBe(true);
    expect(events).toEqual([]);
  });

  test('the pointer selects whole words, in any script, and text, names and guidelines stay text', async () => {
    const markup = '<img src=x onerror=alert(1)>';
    const rows = ['זה דוד בן גוריון בתל אביב', '👩‍👩‍👧 我住在北京市', `${markup} Ann's`].map((text) => ({
      text: askable(text),
    }));
    const flags = ['--set', `labelSet=${JSON.stringify([markup, 'x'])}`];
    const { page, events, texts, press, answered, audit, output, click, child, ended } = await opened(
      tinyModel('roberta-encoder'),
      rows,
      flags,
    );
    await page.getByLabel('Guidelines', { exact: true }).fill(markup);
    /** From inside the first character of `from` to inside the last. */
    async function drag(from) {
      const [start, end] = await page.locator('.passage').evaluate((element, words) => {
        const walker = element.ownerDocument.createTreeWalker(element, 4);
        while (!walker.nextNode().data.includes(words));
        const [node, range] = [walker.currentNode, element.ownerDocument.createRange()];
        return [0, words.length].map((offset) => {
          range.setStart(node, node.data.indexOf(words) + offset);
          range.collapse(true);
          const { x, y, height } = range.getBoundingClientRect();
          return [x, y + height / 2];
        });
      }, from);
      await page.mouse.move(...start);
      await page.mouse.down();
      await page.mouse.move(...end, { steps: 3 });
      await page.mouse.up();
      await page.locator('.selected').first().waitFor();
    }
    for (const [index, [found, dragged, marked]] of [
      ['דוד', 'וד בן גו', 'דוד בן גוריון'],
      ['北京', '北', '北'],
      ['Ann', 'n', 'Ann'],
    ].entries()) {
      await click('Browse');
      await page.getByRole('searchbox').fill(found);
      await page.locator('.row', { hasText: found }).click();
      await page.locator('.passage', { hasText: found }).waitFor();
      if (found === '北京') await press('f');
      await drag(found === 'Ann' ? 'An' : dragged);
      await press('1');
      expect(await texts('.passage mark')).toEqual([marked]);
      await audit(`script-${index}`);
      await press('Enter');
      await answered(index + 1);
    }
    expect(
      answersIn({ output }).map(({ text, spans: [{ start, end }] }) => [...text].slice(start, end).join('')),
    ).toEqual(['דוד בן גוריון', '北', 'Ann']);
    await page.reload();
    await page.getByText('No question is left').waitFor();
    await audit('exhausted');
    expect([
      await page.getByLabel('Guidelines', { exact: true }).inputValue(),
      await page.locator('img').count(),
      events,
    ]).toEqual([markup, 0, []]);
    child.kill('SIGKILL');
    await ended;
    await press('u');
    await page.getByText('The lesson is not running').waitFor();
  });

  test('a classifier shows its target, and takes a class by its number', async () => {
    const rows = [{ text: 'no rain since Monday', target: { start: 3, end: 7 } }, ...classified(1)];
    const { page, texts, press, answered, audit, click, output } = await opened(
      (await toyClassifier()).output,
      rows,
    );
    await click('Browse');
    await page.getByRole('searchbox').fill('no rain since');
    await page.locator('.row').click();
    await page.locator('.passage', { hasText: 'no rain since' }).waitFor();
    expect(await texts('.passage .target')).toEqual(['rain']);
    await press('1');
    await audit('classifier');
    await press('Enter');
    await answered(1);
    expect(answersIn({ output })).toMatchObject([{ ...rows[0], label: '-1' }]);
  });

  test('several labels, with types that are named, renamed and merged on the page', async () => {
    const { page, press, answered, audit, click, output } = await opened(
      tinyModel('roberta-encoder'),
      multiLabelled(30),
      ['--task', 'multi-label'],
    );
    async function add(name) {
      await page.getByLabel('New label').fill(name);
      await press('Enter');
      await page.getByLabel(`Name of ${name}`).waitFor();
    }
    for (const name of ['rain', 'snow', 'day']) await add(name);
    await click('Answer');
    await press('2', '3', '1', '1');
    await audit('labels');
    await press('Enter');
    await answered(1);
    await click('Labels');
    await page.getByLabel('Merge snow into').selectOption('rain');
    await click('Merge');
    await page.getByLabel('Name of snow').waitFor({ state: 'detached' });
    await page.getByLabel('Name of rain').fill('weather');
    await press('Enter');
    await page.getByLabel('Name of weather').waitFor();
    await add('person');
    await audit('types');
    expect(answersIn({ output })).toMatchObject([{ labels: ['weather', 'day'], covers: ['weather', 'day'] }]);
    await click('Revisit');
    await page.locator('.row').click();
    await page.getByText('Not yet looked through for: person.').waitFor();
  });
});
