import { adapt } from 'acclimate';

const { model, report } = await adapt({
  model: 'model',
  data: ['Ann met June on Monday.', 'No rain since Friday.'],
  method: { name: 'ptst', epochs: 2 },
  threads: 1,
});
const predictions = await model.predict(['Rain since June.']);
await model.dispose();

const libraries = process.report
  .getReport()
  .sharedObjects.filter((file) => /lib(torch|c10|gomp)[^/]*$/.test(file));
console.log(JSON.stringify({ losses: report.epochs.map(({ loss }) => loss), predictions, libraries }));
