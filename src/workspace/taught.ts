// What a teacher of any kind has said.
import type { Document } from '../text/document.js';
import type { Labels } from '../text/labels.js';

/** It quotes no text. */
export interface TeacherReport {
  kind: 'labels' | 'model' | 'function' | 'endpoint';
  /** Of a model, or of the model behind an endpoint. */
  name?: string;
  /** Texts with a usable answer, those that check the teacher included. */
  answers: number;
  /** Questions that an earlier run had asked. */
  reused: number;
  /** Questions that this run put to an endpoint or a function. */
  requests?: number;
  /** In this run, as the endpoint counted them. */
  tokens?: { prompt: number; answer: number };
  /** Phrases that are not in their text, or that overlap another. */
  unplaced: number;
  unknownLabels: number;
  /** Texts with no usable answer. */
  failed: number;
}

export interface Taught {
  /** With the teacher's labels, under the wanted names. `complete` is false where part of an answer was unusable. */
  documents: Document[];
  /** The teacher's answers on the user's gold, of which it was shown none. */
  checks: { document: Document; answer: Labels }[];
  report: TeacherReport;
}
