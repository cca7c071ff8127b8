import fc from 'fast-check';
import { cutWindows, windowsAround } from '../../dist/pipeline/windows.js';

fc.configureGlobal({ seed: 1, numRuns: 500 });

const lengths = fc.integer({ min: 1, max: 600 });
const capacities = fc.integer({ min: 1, max: 80 });

test('each piece is owned by one window, which gives it context on both sides', () =>
  fc.assert(
    fc.property(lengths, capacities, (length, capacity) => {
      const context = Math.floor(capacity / 8) - 1;
      let reached = 0;
      const sound = cutWindows(length, capacity).every(({ start, end, owned }) => {
        const follows = owned.start === reached;
        reached = owned.end;
        return (
          follows &&
          end - start === Math.min(length, capacity) &&
          owned.start - start >= (start === 0 ? 0 : Math.max(0, context)) &&
          end - owned.end >= (end === length ? 0 : Math.max(0, context))
        );
      });
      expect([sound, reached]).toEqual([true, length]);
    }),
  ));

test('the windows around a focus hold all of it, and one does where it fits', () =>
  fc.assert(
    fc.property(
      fc.nat(100),
      fc.integer({ min: 1, max: 100 }),
      fc.nat(100),
      capacities,
      (before, size, after, capacity) => {
        const length = before + size + after;
        const windows = windowsAround({ start: before, end: before + size }, length, capacity);
        expect(windows.length === 1).toBe(size <= capacity);
        expect(windows[0].start <= before && windows.at(-1).end >= before + size).toBe(true);
        const isSound = ({ start, end }, at) =>
          start >= 0 &&
          end <= length &&
          end - start === Math.min(length, capacity) &&
          (at === 0 || start <= windows[at - 1].end);
        expect(windows.every(isSound)).toBe(true);
      },
    ),
  ));
