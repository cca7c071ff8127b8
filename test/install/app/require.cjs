const { AcclimateError, adapt } = require('acclimate');
const { defineMethod } = require('acclimate/experimental');

async function main() {
  const { model } = await adapt({ model: 'model', data: ['Ann met June.'], method: 'ptst', threads: 1 });
  await model.dispose();
  const imported = { ...(await import('acclimate')), ...(await import('acclimate/experimental')) };
  const oneCopy = imported.AcclimateError === AcclimateError && imported.defineMethod === defineMethod;
  console.log(JSON.stringify({ kind: model.kind, oneCopy }));
}

main();
