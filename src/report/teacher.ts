// What is known of a teacher, in words. The page and the terminal both show this.
import { count, counted, points } from '../text/display.js';
import type { Report } from '../training/report.js';

export type TeacherReport = NonNullable<Report['teacher']>;

export function describeAnswers({
  kind,
  name,
  answers,
  unplaced,
  unknownLabels,
  failed,
}: TeacherReport): string {
  const faults = [
    unplaced > 0 && `${counted(unplaced, 'phrase')} not found in the text`,
    unknownLabels > 0 && counted(unknownLabels, 'unknown label'),
    failed > 0 && `${count(failed)} failed`,
  ];
  return [`${name ?? kind}: ${counted(answers, 'answer')}`, ...faults.filter(Boolean)].join('; ');
}

export function describeCheck({ checked, score, used }: TeacherReport): string {
  const use = used ? 'The model learned from it.' : 'The model did not learn from it.';
  if (!checked || !score)
    return `The teacher is unchecked: none of your labels shows how often it is right. ${use}`;
  const who = checked === 'directly' ? 'The teacher' : 'A model that learned from the teacher alone';
  return `${who} scores F1 ${points(score.f1)} against your labels. ${use}`;
}
