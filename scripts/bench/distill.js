// Students' speed and F1, beside their teacher in OpenVINO's int8. No student sees the text that scores it.
import { join } from 'node:path';
import { estimate } from '../../dist/bench/timing.js';
import { readAll } from '../../dist/formats/index.js';
import { distill, load } from '../../dist/index.js';
import { goldOf, sampleOf, shiftsIn } from '../experiments/shifts.js';
import { askPeers } from './predict.js';
import { say, secondsOf, shuffled, tokenize } from './support.js';

const TIMED_TOKENS = 5000;

/** Where a corpus has documents with no gold, those are the text. Otherwise it is the first half. @param {import('../experiments/shifts.js').Shift} shift */
async function partsOf(shift) {
  const gold = await goldOf(shift);
  const others = (await readAll(shift.gold, { onWarning: () => undefined })).filter(
    ({ spans, label }) => !spans && label === undefined,
  );
  const half = others.length > gold.length ? 0 : gold.length >> 1;
  return {
    data: (half ? gold.slice(0, half) : others).map(({ text }) => ({ text })),
    test: gold.slice(half),
  };
}

/** @param {import('./support.js').Context} context */
export async function students(context) {
  const { threads, scratch, quick } = context;
  const results = [];
  for (const name of ['food-security', 'clinical', 'wikipedia']) {
    say(name);
    const shift = shiftsIn(context)[name];
    const { data, test } = await partsOf(shift);
    const teacher = await load(shift.model, { device: 'cpu', threads });
    const { model, report } = await distill({
      model: teacher,
      data,
      test,
      ...shift.scoring,
      ...(quick && { tokens: 2000 }),
    });
    const [original, small] = [join(scratch, name), join(scratch, `${name}-student`)];
    await teacher.save(original);
    await model.save(small);
    await model.dispose();

    const texts = shuffled((await sampleOf(teacher, test, TIMED_TOKENS, 0)).map(({ text }) => text));
    const { tokens } = await tokenize(teacher, texts);
    const student = await load(small, { device: 'cpu', threads, precision: report.precision });
    const ours = await secondsOf(9, () => student.predict(texts));
    const { peers } = await askPeers(teacher, original, texts, context, ['OpenVINO int8']);
    const theirs = estimate(peers['OpenVINO int8'].seconds);
    await Promise.all([teacher.dispose(), student.dispose()]);
    const { curve, corpus, agreesWell, seconds } = report;
    results.push({
      ...{ shift: name, corpus, seconds: seconds.total, curve, layers: report.student.layers, agreesWell },
      ...{ teacherF1: report.test?.source?.f1, studentF1: report.test?.adapted.f1 },
      tokensPerSecond: { student: tokens / ours.median, openvino: tokens / theirs.median },
      timesOpenvino: theirs.median / ours.median,
    });
    say(JSON.stringify(results.at(-1)));
  }
  return results;
}
