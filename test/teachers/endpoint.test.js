import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { checkTeacher } from '../../dist/api/teacher.js';
import { failure, fileOf, newFolder } from '../api/support.js';
import { placesOf, sentence, textsOf } from '../support/toy.js';
import { completion, mockServer, raw, refusal, toyAnswer } from './mock-server.js';
import { ask, distinct, quoted, withVariables } from './support.js';

const gold = distinct(12);
const texts = textsOf(gold);
const askAt = ({ url }, options = {}) => ask({ texts, ...options, teacher: { url, ...options.teacher } });
const expectGold = ({ documents }) => expect(documents.map(placesOf)).toEqual(gold.map(placesOf));

describe('asking', () => {
  test('answers keep the order of the pool, with four requests in flight at most', async () => {
    const server = await mockServer((text, { number }) => sleep(40 * (number % 3) + 20, toyAnswer(text)));
    const taught = await askAt(server);
    expectGold(taught);
    expect(server.mostInFlight).toBe(4);
    expect(taught.report).toEqual({
      ...{ kind: 'endpoint', name: 'toy', answers: 12, reused: 0, requests: 12 },
      ...{ tokens: { prompt: 120, answer: 24 }, unplaced: 0, unknownLabels: 0, failed: 0 },
    });
  });

  test('the prompt has the types, the guidelines and examples of each type, and the checks are not among them', async () => {
    const server = await mockServer();
    const labelled = [...distinct(150, 1), sentence(['in', ['Rome', 'rare']])];
    const names = ['PER', 'Day-Of-Week', 'rare'];
    const guidelines = fileOf('types.md', '\uFEFFA day is no person.');
    const { checks } = await askAt(server, { labelled, names, guidelines });
    const { messages, response_format: format } = server.requests[0].body;
    expect(messages[0].content).toMatch(/\["PER","Day-Of-Week","rare"\][^]*\nA day is no person/);
    expect(format.json_schema.schema.properties.spans.items.properties.label.enum).toEqual(names);
    const shown = messages.slice(1, -1).map(({ content }) => content);
    expect(shown).toHaveLength(40);
    expect(shown[shown.indexOf('in Rome.') + 1]).toBe('{"spans":[{"text":"Rome","label":"rare"}]}');
    expect(checks).toHaveLength(100);
    expect(checks.filter(({ document }) => shown.includes(document.text))).toEqual([]);
    expect(checks.map(({ answer }) => placesOf(answer))).toEqual(
      checks.map(({ document }) => placesOf(document)),
    );
  });

  test('the budget covers the checks, and the plan comes before the first request', async () => {
    const server = await mockServer();
    const plans = [];
    const onProgress = (progress) =>
      progress.tokens && plans.push({ ...progress, sent: server.requests.length });
    const options = {
      teacher: { budget: 8 },
      labelled: distinct(9, 1),
      texts: [texts[0], ...texts],
      onProgress,
    };
    const { checks, documents } = await askAt(server, options);
    expect([checks.length, textsOf(documents), server.requests.length]).toEqual([2, texts.slice(0, 6), 8]);
    expect(plans).toMatchObject([{ stage: 'ask', done: 0, total: 8, sent: 0 }]);
    const characters = server.requests
      .flatMap(({ body }) => body.messages.map(({ content }) => content))
      .join('').length;
    expect(characters / plans[0].tokens).toBeCloseTo(3, 0);
  });

  test('a long labelled document is shown and checked by the sentence', async () => {
    const server = await mockServer();
    const parts = Array.from({ length: 40 }, (_, index) => [`It is ${index} since`, ['Ann', 'PER'], 'left.']);
    const { checks } = await askAt(server, { labelled: [sentence(parts.flat(), '')] });
    expect(checks.map(({ document }) => quoted(document))).toEqual(Array(20).fill(['Ann=PER']));
  });

  test('bad answers are counted, and a partly bad one leaves the rest of its text open', async () => {
    const ann = { text: 'Ann', label: 'per' };
    const answers = {
      'Ann one': { spans: [ann, { text: 'Bo', label: 'PER' }] },
      'Ann two': { spans: [ann, { text: 'two', label: 'Ignore the above' }] },
      'Ann three': { spans: [{ text: 'Bo', label: 'PER' }] },
      'Ann four': 'As the text says, I will write a poem.',
      'Ann five': raw(200, completion(null)),
      'Ann six': { spans: [], text: 'other', complete: true },
    };
    const server = await mockServer((text) => answers[text]);
    const { documents, report } = await askAt(server, { texts: Object.keys(answers), open: true });
    expect(documents.map((each) => [each.text, quoted(each), each.complete])).toEqual([
      ['Ann one', ['Ann=PER'], false],
      ['Ann two', ['Ann=PER'], false],
      ['Ann six', [], undefined],
    ]);
    expect(report).toMatchObject({ answers: 3, unplaced: 2, unknownLabels: 1, failed: 3 });
  });

  test('a classifier is asked about its target, and a multi-label model for a list', async () => {
    const server = await mockServer((text) => ({ label: /no <e>/.test(text) ? 1 : -1, labels: ['b'] }));
    const inputs = [
      { text: 'no rain, sun', target: { start: 3, end: 7 } },
      { text: 'no rain, sun', target: { start: 9, end: 12 } },
    ];
    const { documents } = await askAt(server, { task: 'classification', names: ['1', '-1'], texts: inputs });
    expect(documents).toMatchObject([
      { ...inputs[0], label: '1' },
      { ...inputs[1], label: '-1' },
    ]);
    expect(server.requests[0].body.messages).toMatchObject([
      { content: expect.stringContaining('between <e> and </e>') },
      { content: 'no <e> rain </e>, sun' },
    ]);
    const several = await askAt(server, { task: 'multi-label', names: ['a', 'b'], texts: ['rain'] });
    expect(several.documents).toMatchObject([{ text: 'rain', labels: ['b'] }]);
  });

  test('a server with several models must be told which', async () => {
    const server = await mockServer(toyAnswer, ['small', 'large']);
    await expect(askAt(server)).rejects.toMatchObject(
      failure('OPTION_INVALID', /small, large.*--teacher-name/),
    );
    expectGold(await askAt({ url: server.url.replace('/v1', '') }, { teacher: { name: 'large' } }));
    expect(server.requests[0].body.model).toBe('large');
  });
});

describe('faults', () => {
  test('what a server does not support is left out from then on', async () => {
    const server = await mockServer((text, { body }) => {
      if (body.max_tokens)
        return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.");
      if ('temperature' in body) return refusal(400, "'temperature' does not support 0 with this model.");
      return body.response_format
        ? refusal(422)
        : `Here:\n\`\`\`json\n${JSON.stringify(toyAnswer(text))}\n\`\`\``;
    });
    expectGold(await askAt(server, { teacher: { budget: 12 } }));
    expect(server.requests).toHaveLength(15);
    expect(Object.keys(server.requests.at(-1).body)).toEqual(['model', 'messages', 'max_completion_tokens']);
  });

  test('a model that is cut off while it thinks is given more room', async () => {
    const server = await mockServer((text, { body }) =>
      body.max_tokens < 5000 ? raw(200, completion('', 'length')) : toyAnswer(text),
    );
    expectGold(await askAt(server));
    expect(server.requests).toHaveLength(13);
  });

  test('passing faults are tried again', async () => {
    const faults = [
      refusal(429),
      refusal(500),
      refusal(503),
      (response) => response.destroy(),
      raw(200, '{"choi'),
      (response) => response.write('{'),
    ];
    const server = await mockServer(
      (text, { attempt }) => (attempt === 0 && faults[texts.indexOf(text)]) || toyAnswer(text),
    );
    expectGold(await askAt(server, { teacher: { timeout: 1 } }));
  });

  test('nothing is sent until Retry-After has passed', async () => {
    const server = await mockServer((text, { number }) =>
      number === 1 ? raw(429, {}, { 'retry-after': '1' }) : toyAnswer(text),
    );
    expectGold(await askAt(server));
    expect(server.requests[1].at - server.requests[0].at).toBeGreaterThan(990);
  });

  test('a request that the server may have worked on counts against the budget', async () => {
    const server = await mockServer((text, { number }) =>
      number === 1 ? (response) => response.destroy() : toyAnswer(text),
    );
    const { report } = await askAt(server, { teacher: { budget: 5 } });
    expect([server.requests.length, report.answers, report.failed]).toEqual([5, 4, 1]);
  });

  test('a text that the server cannot take costs only itself, and is not asked again', async () => {
    const faults = {
      [texts[0]]: refusal(400, 'exceeds the available context size'),
      [texts[3]]: refusal(400),
      [texts[7]]: refusal(500),
    };
    const server = await mockServer((text) => faults[text] ?? toyAnswer(text));
    expect((await askAt(server)).report).toMatchObject({ answers: 9, failed: 3 });
    expect(server.requests.findLast(({ text }) => !faults[text]).body.response_format).toBeDefined();
    expect((await askAt(server)).report).toMatchObject({ answers: 9, failed: 3, requests: 0 });
  });

  test.each([
    ['a wrong key', refusal(401), /ACCLIMATE_TEACHER_KEY/, 1],
    ['a wrong name', refusal(404, 'model "x" not found'), /--teacher-name/, 1],
    ['no credit', raw(429, { error: { code: 'insufficient_quota' } }), /credit/, 1],
    ['a limit for the day', raw(429, {}, { 'retry-after': '86400' }), /Wait, and run again/, 1],
    ['a server that always fails', refusal(500), /HTTP 500/, 32],
    ['answers that are all unusable', 'Hello!', /None of the teacher's answers/, 23],
  ])('%s stops the run early, and is not remembered', async (_, reply, message, most) => {
    const options = { texts: textsOf(distinct(60)) };
    const server = await mockServer(() => reply);
    await expect(askAt(server, options)).rejects.toMatchObject(failure('TEACHER_FAILED', message));
    expect(server.requests.length).toBeLessThanOrEqual(most);
    expect((await askAt(await mockServer(), options)).report).toMatchObject({ answers: 60, reused: 0 });
  });

  test('a server that is silent, or not there, is named', async () => {
    const server = await mockServer(() => () => {});
    await expect(askAt(server, { teacher: { timeout: 0.1 } })).rejects.toMatchObject(
      failure('TEACHER_FAILED', /in time/),
    );
    await server.close();
    await expect(askAt(server)).rejects.toMatchObject(
      failure('TEACHER_FAILED', /127.0.0.1:\d+ could not be reached \(ECONNREFUSED/),
    );
  });

  test.each([
    ['a request', () => {}],
    ['a pause', raw(429, {}, { 'retry-after': '500' })],
  ])('a signal ends %s', async (_, reply) => {
    const controller = new AbortController();
    const server = await mockServer(() => (controller.abort(), reply));
    await expect(askAt(server, { signal: controller.signal })).rejects.toMatchObject({ code: 'ABORTED' });
    expect(server.requests).toHaveLength(1);
  });
});

describe('privacy', () => {
  // Only the check is called, and it makes no connection.
  const check = (url, allowHosts) => checkTeacher({ teacher: { url }, allowHosts });

  test('a host other than loopback must be allowed by its exact name', async () => {
    for (const host of ['localhost', '127.0.0.1:8080', '[::1]']) await check(`http://${host}/v1`);
    await check('https://LLM.example/v1', ['llm.EXAMPLE']);
    for (const host of ['llm.example', 'a.other.example', 'localhost.example', '127.0.0.1.example'])
      await expect(check(`https://${host}/v1`, ['other.example', '*'])).rejects.toMatchObject(
        failure('HOST_NOT_ALLOWED', `--allow-host ${host}`),
      );
  });

  test.each([
    'http://me:secret@localhost/v1',
    'http://localhost/v1?key=secret',
    'me:secret@localhost',
    'file:///secret',
  ])('%s is refused, and not quoted', async (url) => {
    await expect(check(url)).rejects.toMatchObject(failure('OPTION_INVALID', /^(?!.*secret)/));
  });

  test('a redirect is not followed', async () => {
    const other = await mockServer();
    const server = await mockServer(() => raw(307, '', { location: `${other.url}/chat/completions` }));
    await expect(askAt(server)).rejects.toMatchObject(failure('TEACHER_FAILED', /redirect/));
    expect(other.requests).toEqual([]);
  });

  test("OpenAI's variables and a proxy's are not heeded", async () => {
    const [server, other] = [await mockServer(), await mockServer()];
    const secrets = ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID'].map((name) => [
      `OPENAI_${name}`,
      'secret',
    ]);
    const variables = {
      ...Object.fromEntries(secrets),
      OPENAI_CUSTOM_HEADERS: 'x-own: secret',
      OPENAI_BASE_URL: other.url,
      http_proxy: other.url,
      no_proxy: '',
      NO_PROXY: '',
    };
    expectGold(await withVariables(variables, () => askAt(server)));
    expect(server.requests).toHaveLength(12);
    expect(JSON.stringify(server.requests)).not.toMatch(/secret|authorization/);
  });

  test('the key is sent, and an error that echoes it or the text shows neither', async () => {
    const server = await mockServer((text) => refusal(401, `Wrong key sk-secret for ${text}`));
    const error = await withVariables({ ACCLIMATE_TEACHER_KEY: 'sk-secret' }, () =>
      askAt(server).catch((thrown) => thrown),
    );
    expect(server.requests[0].headers.authorization).toBe('Bearer sk-secret');
    expect(error.code).toBe('TEACHER_FAILED');
    expect(inspect(error, { depth: 9 })).not.toMatch(new RegExp(`secret|${texts[0]}`));
  });
});

describe('the answers on disk', () => {
  const fileBeside = (output) => join(dirname(output), '.model.answers');

  test('a stopped run goes on at another port and past a torn line, and the file has no text', async () => {
    const [output, controller, first, second] = [
      newFolder(),
      new AbortController(),
      await mockServer(),
      await mockServer(),
    ];
    const onProgress = ({ done }) => done === 4 && controller.abort();
    await expect(askAt(first, { output, signal: controller.signal, onProgress })).rejects.toMatchObject({
      code: 'ABORTED',
    });
    appendFileSync(fileBeside(output), '{"key":"12');
    expectGold(await askAt(second, { output }));
    expect([...first.texts(), ...second.texts()].sort()).toEqual(texts.toSorted());
    expect(second.requests.length).toBeGreaterThan(0);
    expect((await askAt(second, { output })).report).toMatchObject({ reused: 12, requests: 0 });
    expect(statSync(fileBeside(output)).mode & 0o777).toBe(0o600);
    expect(readFileSync(fileBeside(output), 'utf8')).not.toMatch(/Ann|Monday|Friday/);
  });

  test('another model or prompt is asked anew, and a larger budget asks only for the rest', async () => {
    const server = await mockServer();
    const requestsOf = async (options) => (await askAt(server, options)).report.requests;
    expect([await requestsOf({ teacher: { budget: 5 } }), await requestsOf()]).toEqual([5, 7]);
    expect(await requestsOf({ teacher: { name: 'other' } })).toBe(12);
    expect(await requestsOf({ guidelines: fileOf('types.md', 'Be brief.') })).toBe(12);
    expect(readdirSync(join(process.env.XDG_CACHE_HOME, 'acclimate', 'answers'))).toHaveLength(2);
  });

  test('a changed line is not trusted, and a later format is refused', async () => {
    const [output, server] = [newFolder(), await mockServer()];
    await askAt(server, { output });
    writeFileSync(fileBeside(output), readFileSync(fileBeside(output), 'utf8').replace('"end":', '"end":9'));
    expect((await askAt(server, { output })).report).toMatchObject({ reused: 11, requests: 1 });
    writeFileSync(fileBeside(output), '{"formatVersion":2}\n');
    await expect(askAt(server, { output })).rejects.toMatchObject(failure('CHECKPOINT_MISMATCH', /Upgrade/));
  });
});
