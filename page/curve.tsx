import { points } from './lesson.js';
import type { LessonProgress } from './server.js';

const BOX = { width: 560, height: 220, left: 48, right: 22, top: 12, bottom: 46 };

/** F1 by the number of answers, in its interval. */
export function Curve({ curve }: Pick<LessonProgress, 'curve'>) {
  const most = curve[curve.length - 1].answers;
  const x = (answers: number) => BOX.left + ((BOX.width - BOX.left - BOX.right) * answers) / most;
  const y = (f1: number) => BOX.top + (BOX.height - BOX.top - BOX.bottom) * (1 - f1);
  const along = (of: (point: (typeof curve)[number]) => number) =>
    curve.map((point) => `${x(point.answers)},${y(of(point))}`);
  const described = curve.map(({ answers, f1 }) => `${points(f1)} after ${answers}`).join(', ');
  const spaced = curve.filter(
    ({ answers }, index) => x(curve.at(index + 1)?.answers ?? Infinity) - x(answers) > 36,
  );
  return (
    <svg
      class="curve"
      viewBox={`0 0 ${BOX.width} ${BOX.height}`}
      role="img"
      aria-label={`F1 by the number of answers: ${described}`}
    >
      {[0, 0.25, 0.5, 0.75, 1].map((f1) => (
        <>
          <line x1={BOX.left} x2={BOX.width - BOX.right} y1={y(f1)} y2={y(f1)} />
          <text x={BOX.left - 8} y={y(f1) + 4} text-anchor="end">
            {points(f1)}
          </text>
        </>
      ))}
      <polygon
        points={[
          ...along(({ interval }) => interval[0]),
          ...along(({ interval }) => interval[1]).reverse(),
        ].join(' ')}
      />
      <polyline points={along(({ f1 }) => f1).join(' ')} />
      {curve.map(({ answers, f1 }) => (
        <circle cx={x(answers)} cy={y(f1)} r={3.5} />
      ))}
      {spaced.map(({ answers }) => (
        <text x={x(answers)} y={y(0) + 20} text-anchor="middle">
          {answers}
        </text>
      ))}
      <text x={x(most / 2)} y={BOX.height - 4} text-anchor="middle">
        answers learned from
      </text>
    </svg>
  );
}
