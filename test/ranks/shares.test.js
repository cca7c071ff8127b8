import { Random } from '../../dist/random.js';
import { batchesOf } from '../../dist/workspace/batches.js';
import { Lengths } from '../../dist/workspace/lengths.js';
import { shareOut } from '../../dist/workspace/shares.js';

function corpusOf(count) {
  const random = new Random(1);
  const tokenCounts = Int32Array.from({ length: count }, () => 5 + Math.floor(90 * random.fraction() ** 3));
  const continues = Uint8Array.from({ length: count }, (_, index) => Number(index % 50 === 49));
  const lengths = new Lengths();
  lengths.add({ tokenCounts, unitCounts: tokenCounts, continues });
  return { lengths, continues, sequences: Int32Array.from(tokenCounts.keys()) };
}

/** The share of the ranks' time that is work, if each batch waits for its slowest. */
async function efficiency(batches, { tokens }, ownerOf, ranks) {
  let [work, time] = [0, 0];
  for await (const batch of batches) {
    const loads = Array(ranks).fill(0);
    for (const sequence of batch) loads[ownerOf(sequence)] += tokens[sequence];
    work += loads.reduce((total, load) => total + load);
    time += ranks * Math.max(...loads);
  }
  return work / time;
}

test.each([
  [2, 50, 0.96],
  [2, 16, 0.9],
  [8, 256, 0.92],
  [64, 2048, 0.9],
])('%i ranks share batches of %i far more evenly than by taking turns', async (ranks, batchSize, least) => {
  const { lengths, continues, sequences } = corpusOf(10 * batchSize);
  const schedule = { sequences, seed: 3, batchSize, epochs: 5, fewestSteps: 0 };
  const owners = await shareOut(lengths, [schedule], ranks);
  const planned = await efficiency(batchesOf(schedule), lengths, (sequence) => owners[sequence], ranks);
  const inTurns = await efficiency(batchesOf(schedule), lengths, (sequence) => sequence % ranks, ranks);
  expect(planned).toBeGreaterThan(least);
  expect(1 - planned).toBeLessThan((1 - inTurns) / 2);
  expect(await efficiency([sequences], lengths, (sequence) => owners[sequence], ranks)).toBeGreaterThan(0.95);
  expect(sequences.filter((at) => continues[at] === 1 && owners[at] !== owners[at - 1])).toHaveLength(0);
});

test("batches are a seed's shuffles, one for each epoch, however long the corpus", async () => {
  const sequences = Int32Array.from({ length: 40_000 }, (_, index) => 2 * index);
  const random = new Random(5);
  const expected = [random.shuffled(sequences), random.shuffled(sequences)].flatMap((order) => [...order]);
  const found = [];
  for await (const batch of batchesOf({ sequences, seed: 5, batchSize: 7000, epochs: 2, fewestSteps: 0 }))
    found.push(...batch);
  expect(found.join()).toBe(expected.join());
});
