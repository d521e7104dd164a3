// A benchmark's rows in the table that ends a run.
import { test } from '@playwright/test';
import { figure } from './measure.ts';

/** In the table's order. */
export const TOPICS = ['launch', 'read', 'vault', 'mail', 'render', 'headless', 'tray', 'activity'] as const;

export interface Row {
  topic: (typeof TOPICS)[number];
  work: string;
  beside: string;
  theirs: string;
  ours: string;
  ratio: string;
  target: string;
  isMet: boolean;
}

export function addRow(row: Row): void {
  test.info().annotations.push({ type: 'row', description: JSON.stringify(row) });
}

interface Race extends Pick<Row, 'topic' | 'work' | 'beside'> {
  /** In milliseconds. */
  theirs: number;
  ours: number;
  /** How many times as fast Salver should be. */
  target: number;
}

export function addRace({ theirs, ours, target, ...names }: Race): void {
  addRow({
    ...names,
    theirs: `${figure(theirs)} ms`,
    ours: `${figure(ours)} ms`,
    ratio: `${figure(theirs / ours)}× as fast`,
    target: target === 1 ? 'no slower' : `${target}×`,
    isMet: theirs / ours >= target,
  });
}
