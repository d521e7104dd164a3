import type { CallSummary, Turn } from '../api/types.ts';

interface Row {
  key: string;
  call?: CallSummary;
  turn?: Turn;
}

/** A page of calls, oldest first, with the model's turns between them. A turn comes before the calls that it made. */
export function interleave(
  calls: CallSummary[],
  turns: Turn[],
  page: { hasEarlier: boolean; hasLater: boolean },
): Row[] {
  const row = (turn: Turn): Row => ({ key: `turn ${turn.number}`, turn });
  let shown = 0;
  const rows = calls.flatMap((call, index) => {
    const ended = turns.filter(({ endedAt }) => endedAt !== null && endedAt <= call.startedAt);
    const due = ended.slice(page.hasEarlier && !index ? -1 : shown);
    shown = ended.length;
    return [...due.map(row), { key: call.id, call }];
  });
  return page.hasLater ? rows : [...rows, ...turns.slice(shown).map(row)];
}
