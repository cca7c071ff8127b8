// The requests have the shape of those that Label Studio 1.23 sends.
import { toyClassifier, toyTagger } from '../api/support.js';
import { serving } from './support.js';

const view = (control, value = '$body') => `<View>${control}<Text name="note" value="${value}"/></View>`;
const LABELS = `<Labels name="who" toName="note">
  <Label value="Person &amp; name" predicted_values="PER"/><Label value="day-of-week"/>
</Labels>`;

test('a tagger answers in the project’s names, with offsets in code points', async () => {
  const { ask } = await serving((await toyTagger()).output);
  expect((await ask('/label-studio/health')).body).toEqual({ status: 'UP' });
  const { body: version } = await ask('/label-studio/setup', {
    project: '1.17',
    schema: view(LABELS),
    hostname: '',
  });
  const body = '🌧 rain on Monday and the Ann met.';
  const tasks = [{ id: 1, data: { body }, annotations: [] }, { data: { body: '' } }];
  const { results } = (await ask('/label-studio/predict', { project: '1.17', tasks, params: {} })).body;
  expect(results[1]).toEqual({ ...version, result: [] });
  const found = results[0].result.filter(({ value }) => value.start > 0);
  expect(found).toMatchObject([
    { from_name: 'who', to_name: 'note', type: 'labels', value: { text: 'Monday', labels: ['day-of-week'] } },
    { value: { text: 'Ann', labels: ['Person & name'] } },
  ]);
  for (const { value } of found) expect([...body].slice(value.start, value.end).join('')).toBe(value.text);

  for (const [schema, message] of [
    [view('<Labels name="who" toName="note"><Label value="drug"/></Labels>'), /predicted_values/],
    [view(LABELS, '$url" valueType="url'), /No address is fetched/],
    ['', /needs <Labels>/],
  ])
    expect(await ask('/label-studio/setup', { schema })).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringMatching(message) } },
    });
  const lacking = await ask('/label-studio/predict', {
    label_config: view(LABELS),
    tasks: [{ data: { other: 'a' } }],
  });
  expect(lacking.body.error.message).toMatch(/Task 1/);
});

test('a classifier answers with a choice', async () => {
  const { ask } = await serving((await toyClassifier()).output);
  const choices =
    '<Choices name="is" toName="note"><Choice value="negated" alias="1"/><Choice value="-1"/></Choices>';
  const tasks = ['no', 'the'].map((cue) => ({ data: { body: `${cue} <e> rain </e> since` } }));
  const { results } = (await ask('/label-studio/predict', { label_config: view(choices), tasks })).body;
  expect(results).toMatchObject(
    ['1', '-1'].map((label) => ({
      result: [{ type: 'choices', from_name: 'is', value: { choices: [label] } }],
    })),
  );
});
