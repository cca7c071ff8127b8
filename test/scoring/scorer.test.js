import { TASKS } from '../../dist/tasks/index.js';

const span = (start, label) => ({ start, end: start + 2, label });
const documentOf = (gold) => ({ id: 'a', text: 'x'.repeat(20), origin: {}, ...gold });
const failing = (code) => expect.objectContaining({ code });

function tag(gold, spans, options = {}, labels = ['PER', 'LOC']) {
  const scorer = TASKS.tagging.scorer({ ...options, names: labels });
  scorer.add(documentOf(gold), { spans });
  return scorer.result();
}

/** Each pair is "gold predicted". */
function classify(pairs, options, labels, more = { target: { start: 0, end: 1 } }) {
  const scorer = TASKS.classification.scorer({ ...options, names: labels });
  for (const [label, predicted] of pairs.map((pair) => pair.split(' '))) {
    const gold = documentOf({ label, ...more });
    scorer.wants(gold);
    scorer.add(gold, { label: predicted });
  }
  return scorer.result();
}

describe('tagging', () => {
  test('spans are sets, and the confusion shows each kind of mistake', () => {
    const gold = [span(0, 'PER'), span(0, 'PER'), span(3, 'PER'), span(6, 'LOC')];
    const metrics = tag({ spans: gold }, [span(0, 'PER'), span(3, 'LOC'), span(9, 'PER'), span(12, 'PER')]);
    expect(metrics).toMatchObject({ precision: 1 / 4, recall: 1 / 3, documents: 1, warnings: [] });
    expect(metrics.byLabel.PER).toMatchObject({ gold: 2, predicted: 3, correct: 1 });
    expect(metrics.confusion).toEqual({
      PER: { PER: 1, LOC: 1 },
      LOC: { '(none)': 1 },
      '(none)': { PER: 2 },
    });
  });

  test('precision is 1 when nothing is predicted', () => {
    expect(tag({ spans: [span(0, 'PER')] }, [])).toMatchObject({ precision: 1, recall: 0, f1: 0 });
  });

  test('a gold label that the model lacks is a miss with a warning, until it is mapped or ignored', () => {
    const gold = { spans: [span(0, 'PER'), span(3, 'city')] };
    const predicted = [span(0, 'PER'), span(3, 'LOC')];
    expect(tag(gold, predicted)).toMatchObject({
      recall: 0.5,
      warnings: [expect.stringMatching(/"city".*--label-map.*--ignore/)],
    });
    expect(tag(gold, predicted, { labelMap: { city: 'LOC' } })).toMatchObject({ f1: 1, warnings: [] });
    expect(tag(gold, predicted, { ignore: ['city', 'LOC'] })).toMatchObject({ f1: 1, warnings: [] });
    expect(tag(gold, predicted, { labelMap: { city: 'O' } })).toMatchObject({ precision: 0.5, recall: 1 });
  });

  test('a misspelt option is reported', () => {
    const { warnings } = tag({ spans: [] }, [], { ignore: ['per'], labelMap: { town: 'LOC' } });
    expect(warnings).toEqual([
      expect.stringMatching(/--ignore.*"per"/),
      expect.stringMatching(/--label-map.*"town"/),
    ]);
  });

  test('Event is left out only for Anafora gold and a model without it', () => {
    const spans = [span(0, 'PER'), span(3, 'Event')];
    const anafora = { spans, origin: { format: 'anafora' } };
    expect(tag(anafora, [spans[0]])).toMatchObject({
      recall: 1,
      warnings: [expect.stringMatching(/^1 .*Event/)],
    });
    expect(tag(anafora, [spans[0]], {}, ['PER', 'Event']).recall).toBe(0.5);
    expect(tag({ spans }, [spans[0]]).recall).toBe(0.5);
  });

  test('with partial gold, only predictions that touch marked text can be wrong', () => {
    const metrics = tag({ spans: [span(0, 'PER')], complete: false }, [
      span(0, 'PER'),
      span(1, 'LOC'),
      span(2, 'LOC'),
    ]);
    expect(metrics).toMatchObject({ precision: 0.5, recall: 1 });
  });

  test('labels may be named like the properties of objects', () => {
    const spans = [span(0, '__proto__'), span(3, 'constructor')];
    const metrics = tag({ spans }, spans, { labelMap: {} });
    expect(Object.keys(metrics.byLabel)).toEqual(['__proto__', 'constructor']);
    expect(JSON.stringify(metrics.confusion)).toBe(
      '{"__proto__":{"__proto__":1},"constructor":{"constructor":1}}',
    );
  });

  test('no gold, gold of a classifier and a positive label are errors', () => {
    expect(() => tag({}, [])).toThrow(failing('NO_GOLD'));
    expect(() => tag({ label: '1' }, [])).toThrow(failing('WRONG_TASK'));
    expect(() => tag({ spans: [] }, [], { positive: 'PER' })).toThrow(failing('OPTION_INVALID'));
  });
});

describe('classification', () => {
  test.each([[['-1', '1']], [undefined]])(
    'negation scores the label 1 and skips gold 0, with model labels %j',
    (labels) => {
      const metrics = classify(['1 1', '1 -1', '-1 -1', '-1 -1', '0 1'], {}, labels);
      expect(metrics).toMatchObject({
        precision: 1,
        recall: 0.5,
        accuracy: 0.75,
        positive: '1',
        documents: 4,
      });
      expect(metrics.warnings).toEqual([expect.stringMatching(/^1 .*label 0/)]);
    },
  );

  test.each([[['-1', '1']], [undefined]])('with no target, 0 is a class, with model labels %j', (labels) => {
    const metrics = classify(['1 1', '-1 -1', '0 1'], {}, labels, {});
    expect([metrics.documents, metrics.accuracy, metrics.positive]).toEqual([3, 2 / 3, undefined]);
  });

  test('other labels get the macro mean, or the positive one', () => {
    const pairs = ['1 1', '1 1', '1 0', '0 0'];
    expect(classify(pairs, {}).f1).toBeCloseTo((0.8 + 2 / 3) / 2);
    expect(classify(pairs, { positive: '0' })).toMatchObject({ precision: 0.5, recall: 1, accuracy: 0.75 });
    expect(classify(['-1 -1', '0 0', '1 1'], {})).toMatchObject({ documents: 3, warnings: [] });
    expect(classify(['0 1', '1 1'], {})).toMatchObject({ documents: 2, accuracy: 0.5 });
  });

  test('gold labels are renamed, and the positive one goes by either name', () => {
    for (const positive of ['1', 'POS']) {
      const metrics = classify(['1 POS', '0 POS'], { labelMap: { 0: 'NEG', 1: 'POS' }, positive }, [
        'NEG',
        'POS',
      ]);
      expect(metrics).toMatchObject({ precision: 0.5, recall: 1, positive: 'POS', warnings: [] });
    }
  });

  test('an ignored class is not scored, and predicting it is a miss', () => {
    const metrics = classify(['a a', 'a b', 'b a'], { ignore: ['b'] });
    expect(metrics).toMatchObject({ precision: 1, recall: 0.5, documents: 2 });
  });

  test('an unknown positive label is an error, at once if there is a model', () => {
    expect(() => TASKS.classification.scorer({ positive: 'c', names: ['a', 'b'] })).toThrow(
      /"a", "b"; got "c"/,
    );
    expect(() => classify(['a a'], { positive: 'c' })).toThrow(failing('OPTION_INVALID'));
  });
});
