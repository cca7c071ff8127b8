import { Random } from '../../dist/random.js';
import { intervalOf } from '../../dist/scoring/index.js';
import { addTo, f1Of } from '../../dist/scoring/tallies.js';

const counts = (gold, predicted, correct) => ({ gold, predicted, correct });

/** A sentence's spans tend to be right or wrong together. */
function sentence(random, skill) {
  const chance = random.fraction() < skill ? 0.95 : 0.3;
  const gold = random.below(random.below(8) + 1);
  const correct = Array.from({ length: gold }).filter(() => random.fraction() < chance).length;
  return [
    ['x', counts(gold, correct + random.below(gold - correct + 1) + Number(random.below(8) === 0), correct)],
  ];
}

function input(random, skill) {
  const [gold, other] = random.below(4) === 0 ? ['a', 'b'] : ['b', 'a'];
  return random.fraction() < skill
    ? [[gold, counts(1, 1, 1)]]
    : [
        [gold, counts(1, 0, 0)],
        [other, counts(0, 1, 0)],
      ];
}

test.each([
  ['spans', sentence, {}],
  ['the mean of two classes', input, { accuracy: 1 }],
  ['one class', input, { accuracy: 1, positive: 'a' }],
])('the 95%% interval for %s holds the true F1 about that often', (_, draw, meant) => {
  const random = new Random(0);
  for (const skill of [0.6, 0.9]) {
    const totals = new Map();
    for (let index = 0; index < 50_000; index++) addTo(totals, draw(random, skill));
    const truth = f1Of(totals, meant);
    for (const size of [20, 60]) {
      const intervals = Array.from({ length: 500 }, () =>
        intervalOf(
          Array.from({ length: size }, () => draw(random, skill)),
          meant,
        ),
      );
      const held = intervals.filter(([low, high]) => low <= truth && truth <= high).length / intervals.length;
      expect(Math.abs(held - 0.95)).toBeLessThan(0.045);
    }
  }
});

test('a few right answers do not prove a model perfect', () => {
  const [low, high] = intervalOf(Array(5).fill([['x', counts(1, 1, 1)]]), {});
  expect([low < 0.6, high]).toEqual([true, 1]);
});
