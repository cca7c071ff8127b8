import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { adapt, bytesOf, folderOf, train } from '../api/support.js';
import { tinyModel } from '../support/models.js';
import { tagged } from '../support/toy.js';

const FILES = {
  'notes/a.txt': 'Ann met June on Monday.',
  'page.html': 'No rain since Friday.',
  'hints.html': 'Ann,PER\n',
  'other.txt': 'It is June.',
  'old.html': 'An earlier report.',
};
const quick = { model: tinyModel('bert-tagger'), method: { name: 'ptst', epochs: 1, frozenLayers: 1 } };

test.each([
  ['old.html', 'OUTPUT_EXISTS'],
  ['other.txt', 'OUTPUT_EXISTS'],
  ['page.html', 'OPTION_INVALID'],
  ['hints.html', 'OPTION_INVALID'],
  ['link.html', 'OPTION_INVALID'],
  ['notes', 'OPTION_INVALID'],
  ['notes/report.html', 'OPTION_INVALID'],
  ['linked/deeper/report.html', 'OPTION_INVALID'],
  ['out', 'OPTION_INVALID'],
  ['out/report.html', 'OPTION_INVALID'],
  ['reports/', 'OPTION_INVALID'],
  ['other.txt/report.html', 'WRITE_FAILED'],
  [`${'x'.repeat(256)}.html`, 'WRITE_FAILED'],
  ['nul\0.html', 'WRITE_FAILED'],
])('the report %j fails with %s before any work, and harms no file', async (name, code) => {
  const folder = folderOf(FILES);
  const at = (path) => join(folder, path);
  symlinkSync(at('page.html'), at('link.html'));
  symlinkSync(at('notes'), at('linked'));
  const [before, progress] = [bytesOf(folder), []];
  const call = adapt({
    ...quick,
    ...{ data: { paths: [at('notes'), at('page.html')] }, inputFormat: 'text', hints: at('hints.html') },
    ...{
      output: at('out'),
      report: at(name),
      overwrite: name !== 'old.html',
      onProgress: (step) => progress.push(step),
    },
  });
  await expect(call).rejects.toMatchObject({ code, file: at(name) });
  expect(progress).toEqual([]);
  expect(bytesOf(folder)).toEqual(before);
});

test('train checks the path too, before it looks for the model', async () => {
  const report = join(folderOf(FILES), 'old.html');
  await expect(train({ model: '/no/such/model', data: tagged(2), report })).rejects.toMatchObject({
    code: 'OUTPUT_EXISTS',
  });
});

test.each(['old.html', 'new/folders/report.html', 'notes-report.html'])('writes %s', async (name) => {
  const folder = folderOf(FILES);
  await adapt({ ...quick, data: join(folder, 'notes'), report: join(folder, name), overwrite: true });
  expect(readFileSync(join(folder, name), 'utf8')).toMatch(/^<!doctype html>/);
});

test('resume replaces the page of a run that had ended, and no other', async () => {
  const folder = folderOf(FILES);
  const [data, output, report, other] = ['notes', 'out', 'report.html', 'old.html'].map((name) =>
    join(folder, name),
  );
  await adapt({ ...quick, data, output, report });
  const again = { ...quick, data, output, resume: true };
  expect((await adapt({ ...again, report })).report.warnings.join()).not.toContain('not written');
  await expect(adapt({ ...again, report: other })).rejects.toMatchObject({
    code: 'OUTPUT_EXISTS',
    file: other,
  });
});

test('a path that goes bad during training costs the report, and not the model', async () => {
  const folder = folderOf(FILES);
  const [data, output, file] = ['notes', 'out', 'report.html'].map((name) => join(folder, name));
  const onProgress = () => mkdirSync(file, { recursive: true });
  const { report } = await adapt({ ...quick, data, output, report: file, onProgress });
  expect(report.warnings).toContainEqual(expect.stringMatching(/^The report was not written.*not a file/));
  expect(existsSync(join(output, 'model.safetensors'))).toBe(true);
});
