import fc from 'fast-check';
import { Random } from '../../dist/random.js';
import { dealFolds } from '../../dist/training/validation/folds.js';

const item = fc.record({
  parent: fc.nat(30),
  key: fc.nat(80).map(String),
  stratum: fc.constantFrom('a', 'b'),
  scored: fc.nat(5).map(Boolean),
});
const items = fc.array(item, { minLength: 1, maxLength: 60, size: 'max' });

test('every scored sentence is in one fold, with its copies and, by document, with its neighbours', () => {
  const property = fc.property(items, fc.integer({ min: 2, max: 6 }), fc.nat(), (all, wanted, seed) => {
    const folds = dealFolds(all, wanted, new Random(seed));
    const { of, count, by } = folds;
    expect(dealFolds(all, wanted, new Random(seed))).toEqual(folds);
    const held = new Set(of.filter((_, index) => all[index].scored));
    expect([...held].sort()).toEqual([...Array(count).keys()]);
    const isFirst = (index) => all.findIndex(({ key }) => key === all[index].key) === index;
    const apart = all.flatMap((one, a) =>
      all.filter((other, b) => {
        const neighbours = by === 'documents' && one.parent === other.parent && isFirst(a) && isFirst(b);
        return (one.key === other.key || neighbours) && of[a] !== of[b];
      }),
    );
    expect(apart).toEqual([]);
  });
  fc.assert(property);
});

test.each([
  ['documents', (index) => index % 12],
  ['sentences', (index) => index % 3],
  ['sentences', (index) => Math.max(0, index - 30)],
])('case %#: folds go by %s, and share the sentences and classes evenly', (expected, parentOf) => {
  const all = Array.from({ length: 48 }, (_, index) => ({
    ...{ parent: parentOf(index), key: String(index) },
    ...{ stratum: index % 3 === 0 ? 'rare' : 'common', scored: true },
  }));
  const { by, of } = dealFolds(all, 4, new Random(0));
  const countIn = (fold, stratum) =>
    all.filter((own, at) => of[at] === fold && own.stratum === stratum).length;
  expect(by).toBe(expected);
  for (const fold of [0, 1, 2, 3]) expect([countIn(fold, 'rare'), countIn(fold, 'common')]).toEqual([4, 8]);
});
