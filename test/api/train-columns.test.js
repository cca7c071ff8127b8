import { tinyModel } from '../support/models.js';
import { failure, fileOf, train } from './support.js';

test('train refuses a named column that none of its files has', async () => {
  const data = fileOf('a.csv', 'text,label\nrain,a\nsun,b\n');
  const call = { model: tinyModel('roberta-classifier'), data, addLabels: true, textColumn: 'body' };
  await expect(train(call)).rejects.toMatchObject(failure('INPUT_INVALID', /No file has.*--text-column/));
});
