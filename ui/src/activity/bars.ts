import type { CallSummary } from '../api/types.ts';

/** As shares of the whole, from 0 to 1. */
export interface Bar {
  start: number;
  length: number;
}

/** A waterfall of calls, oldest first. Pauses are left out, since they would dwarf every bar. */
export function bars(calls: CallSummary[]): Bar[] {
  let [busyUntil, paused] = [0, 0];
  const spans = calls.map(({ startedAt, durationMs }) => {
    const length = durationMs ?? 0;
    paused += Math.max(0, startedAt - busyUntil);
    busyUntil = Math.max(busyUntil, startedAt + length);
    return { start: Math.max(0, startedAt - paused), length };
  });
  const whole = busyUntil - paused || 1;
  return spans.map(({ start, length }) => ({ start: start / whole, length: length / whole }));
}
