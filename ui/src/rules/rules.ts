import type { Policy, Rule } from '../api/types.ts';
import type { Tone } from '../components/types.ts';
import { groupDigits } from '../format/money.ts';
import { count } from '../format/words.ts';

export const VERDICTS: Record<Policy, { label: string; would: string; tone: Tone }> = {
  allow: { label: 'Allow', would: 'Would run', tone: 'success' },
  ask: { label: 'Ask', would: 'Would ask', tone: 'waiting' },
  deny: { label: 'Deny', would: 'Would be refused', tone: 'danger' },
};

/** What counts towards its totals. */
export function useOf({ used, terms }: Rule): string {
  const sum = terms.dailyAmount ? `, ${groupDigits(used.amount)} of ${groupDigits(terms.dailyAmount)}` : '';
  return `${count(used.calls, 'call')} in the last 24 hours${sum}`;
}
