import type { Report } from '../../training/report.js';
import { html } from '../html.js';
import { describeAnswers, describeCheck } from '../teacher.js';
import type { Section } from './parts.js';
import { byLabel } from './scores.js';

export function teacherSection({ teacher }: Report): Section | undefined {
  if (!teacher) return undefined;
  const score = teacher.checked ? teacher.score : undefined;
  const body = html`<p><bdi>${describeAnswers(teacher)}</bdi>.</p>
    <p>${describeCheck(teacher)}</p>
    ${score && byLabel(score, undefined)}`;
  return { id: 'teacher', title: 'The teacher', ...(score && { basis: 'measured' }), body };
}
