import type { Policy } from '../api/types.ts';
import type { Tone } from '../components/types.ts';

export const VERDICTS: Record<Policy, { label: string; would: string; tone: Tone }> = {
  allow: { label: 'Allow', would: 'Would run', tone: 'success' },
  ask: { label: 'Ask', would: 'Would ask', tone: 'waiting' },
  deny: { label: 'Deny', would: 'Would be refused', tone: 'danger' },
};
