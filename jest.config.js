import { availableParallelism } from 'node:os';

// Tests import the compiled dist/, because worker threads and subprocesses need real JavaScript files.
export default {
  testEnvironment: './test/support/environment.js',
  testMatch: ['<rootDir>/test/**/*.test.js'],
  // Each test computes on one thread.
  maxWorkers: Math.min(8, availableParallelism()),
  testTimeout: 120_000,
  transform: {},
};
