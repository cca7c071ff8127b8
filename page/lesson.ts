// What every part of the page shares.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { DeskState } from './server.js';

export interface Shared {
  state: DeskState;
  /** Takes the state that a change gives, or shows why it failed. Resolves to whether it was saved. */
  change: (work: () => Promise<DeskState>) => Promise<boolean>;
  /** Opens a passage for answering. */
  open: (id: string) => void;
  say: (notice: string) => void;
}

export const LessonContext = createContext<Shared | undefined>(undefined);

export const useLesson = () => useContext(LessonContext) as Shared;

/** Steps of the golden angle keep neighbours apart, however many types there are. */
export const colourOf = (types: readonly string[], name: string) => ({
  '--hue': String((250 + 137.5 * types.indexOf(name)) % 360),
});

export const counted = (count: number, one: string, many = `${one}s`) =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

export const points = (rate: number) => (100 * rate).toFixed(0);

export const WORDS = {
  tagging: { type: 'type', types: 'Types' },
  classification: { type: 'class', types: 'Classes' },
  'multi-label': { type: 'label', types: 'Labels' },
};
