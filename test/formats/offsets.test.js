import fc from 'fast-check';
import { Offsets } from '../../dist/text/offsets.js';
import { SEEDED } from './support.js';

const texts = fc.string({
  unit: fc.constantFrom('a', 'ï', '😀', '𝒳', '\r', '\n', '\r\n', '\uD83D', '\uDE00'),
});

test.each([
  ['index', (text) => text.split('')],
  ['codePoint', (text) => [...text]],
  ['anafora', (text) => text.match(/\r\n|./gsu) ?? []],
])('%s offsets agree with counting characters one by one', (unit, charactersOf) => {
  const agrees = (text) => {
    const offsets = new Offsets(text, unit);
    const characters = charactersOf(text);
    expect(offsets.length).toBe(characters.length);
    for (let offset = 0; offset <= characters.length; offset++) {
      const index = characters.slice(0, offset).join('').length;
      expect(offsets.toIndex(offset)).toBe(index);
      expect([offsets.fromIndex(index), offsets.fromIndex(index, 'end')]).toEqual([offset, offset]);
    }
  };
  fc.assert(fc.property(texts, agrees), SEEDED);
});

test('an index inside a character moves to its start or end', () => {
  const offsets = new Offsets('a😀b');
  expect([offsets.fromIndex(2), offsets.fromIndex(2, 'end')]).toEqual([1, 2]);
});
