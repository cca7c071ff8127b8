import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { command, expectToAdapt, install, root, scratch, succeed } from './support.js';

/** A repository of the checkout's files as they now are, committed or not. */
function repository() {
  const folder = scratch();
  const files = succeed(root, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of files.split('\0').filter((name) => name && existsSync(join(root, name)))) {
    cpSync(join(root, file), join(folder, file));
  }
  const git = (...args) => succeed(folder, ['git', '-c', 'user.name=test', '-c', 'user.email=', ...args]);
  git('init');
  git('add', '.');
  git('commit', '--no-gpg-sign', '--message', 'All');
  return folder;
}

// npm installs every development package in a clone and compiles src/ there, which takes over a minute.
const onRequest = process.env.ACCLIMATE_TEST_GIT_INSTALL ? test : test.skip;

onRequest('from a git URL, a script adapts a model and the command runs', () => {
  const app = install(`git+${pathToFileURL(repository())}`);
  expectToAdapt(app);
  expect(succeed(app, command('doctor'))).toMatch(/^addon +loads/m);
});
