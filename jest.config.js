// Tests import the compiled dist/, because worker threads and subprocesses need real JavaScript files.
export default {
  testEnvironment: './test/support/environment.js',
  testMatch: ['<rootDir>/test/**/*.test.js'],
  testTimeout: 120_000,
  transform: {},
};
