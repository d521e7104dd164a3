// How each state of a call or a request is named and drawn.
import Ban from '@lucide/svelte/icons/ban';
import CircleCheck from '@lucide/svelte/icons/circle-check';
import CircleDashed from '@lucide/svelte/icons/circle-dashed';
import CircleQuestionMark from '@lucide/svelte/icons/circle-question-mark';
import CircleX from '@lucide/svelte/icons/circle-x';
import Clock from '@lucide/svelte/icons/clock';
import CornerUpLeft from '@lucide/svelte/icons/corner-up-left';
import RefreshCw from '@lucide/svelte/icons/refresh-cw';
import TimerOff from '@lucide/svelte/icons/timer-off';
import type { ApprovalState, CallStatus } from '../api/types.ts';
import type { Icon, Tone } from '../components/types.ts';

export interface Look {
  label: string;
  tone: Tone;
  icon: Icon;
}

export const CALL_LOOKS: Record<CallStatus, Look> = {
  ok: { label: 'Done', tone: 'success', icon: CircleCheck },
  error: { label: 'Failed', tone: 'danger', icon: CircleX },
  running: { label: 'Running', tone: 'accent', icon: CircleDashed },
  pending: { label: 'Waiting', tone: 'waiting', icon: Clock },
  unknown: { label: 'Outcome unknown', tone: 'waiting', icon: CircleQuestionMark },
  denied: { label: 'Denied', tone: 'neutral', icon: Ban },
  expired: { label: 'Expired', tone: 'neutral', icon: TimerOff },
  withdrawn: { label: 'Withdrawn', tone: 'neutral', icon: CornerUpLeft },
  stale: { label: 'Out of date', tone: 'neutral', icon: RefreshCw },
};

export const LOOKS: Record<CallStatus | ApprovalState, Look> = {
  ...CALL_LOOKS,
  applying: { ...CALL_LOOKS.running, label: 'Applying' },
  applied: { ...CALL_LOOKS.ok, label: 'Approved' },
  failed: CALL_LOOKS.error,
};
