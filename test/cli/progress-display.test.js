import { PassThrough } from 'node:stream';
import { jest } from '@jest/globals';
import { ProgressDisplay } from '../../dist/cli/progress-display.js';

const training = { stage: 'train', done: 250, total: 1000, secondsLeft: 90, epoch: 2, loss: 0.125 };

function display(traits) {
  const stream = Object.assign(new PassThrough({ encoding: 'utf8' }), traits);
  return { progress: new ProgressDisplay(stream), printed: () => stream.read() ?? '' };
}

beforeEach(() => {
  jest.useFakeTimers();
  process.env.TERM = 'xterm';
});
afterEach(() => jest.useRealTimers());

test('a terminal gets a bar with the time left, which is redrawn and then erased', () => {
  const { progress, printed } = display({ isTTY: true, columns: 80 });
  progress.show(training);
  expect(printed()).toContain('training [=====               ] 25%, 90 s left, epoch 2, loss 0.1250');
  progress.show({ stage: 'download', done: 12345, file: 'a\u0007b' });
  jest.advanceTimersByTime(200);
  expect(printed()).toContain('downloading 12,345 bytes, a\\u0007b');
  progress.clear();
  expect(printed().endsWith('\u001b[2K')).toBe(true);
  expect(jest.getTimerCount()).toBe(0);
});

test('a log gets a plain line every ten seconds', () => {
  const { progress, printed } = display({ isTTY: false });
  for (let second = 0; second < 25; second++) {
    progress.show(training);
    jest.advanceTimersByTime(1000);
  }
  progress.clear();
  expect(printed()).toBe('acclimate: training 25%, 90 s left, epoch 2, loss 0.1250\n'.repeat(2));
});
