// How a run is named and drawn.
import ChartPie from '@lucide/svelte/icons/chart-pie';
import CircleStop from '@lucide/svelte/icons/circle-stop';
import Unplug from '@lucide/svelte/icons/unplug';
import type { EffectState, Run, RunStatus, Usage } from '../api/types.ts';
import { CALL_LOOKS, LOOKS, type Look } from '../calls/states.ts';
import { dollars } from '../format/money.ts';
import { count } from '../format/words.ts';

export const RUN_LOOKS: Record<RunStatus, Look> = {
  queued: { ...CALL_LOOKS.pending, label: 'Queued', tone: 'neutral' },
  running: CALL_LOOKS.running,
  succeeded: { ...CALL_LOOKS.ok, label: 'Succeeded' },
  partial: { label: 'Partly done', tone: 'waiting', icon: ChartPie },
  failed: CALL_LOOKS.error,
  stopped: { label: 'Stopped', tone: 'neutral', icon: CircleStop },
  interrupted: { label: 'Interrupted', tone: 'waiting', icon: Unplug },
  skipped: { ...CALL_LOOKS.denied, label: 'Skipped', tone: 'waiting' },
};

/** What has become of a rehearsal that ran to its end. */
export function rehearsalLook(effects: EffectState[]): Look {
  const tally = (...wanted: EffectState[]) => effects.filter((state) => wanted.includes(state)).length;
  const [waiting, applied] = [tally('planned', 'stale', 'failed'), tally('applied')];
  if (!effects.length) return { ...CALL_LOOKS.ok, label: 'Would change nothing', tone: 'neutral' };
  if (tally('unknown')) return CALL_LOOKS.unknown;
  if (tally('applying')) return LOOKS.applying;
  if (waiting) return { ...CALL_LOOKS.pending, label: `${count(waiting, 'change')} waiting` };
  if (applied === effects.length) return { ...CALL_LOOKS.ok, label: 'Applied' };
  if (applied) return { ...CALL_LOOKS.ok, label: `${applied} of ${effects.length} applied` };
  return tally('undone') ? { ...CALL_LOOKS.withdrawn, label: 'Undone' } : { ...CALL_LOOKS.denied, label: 'Dropped' };
}

const CAUSES = {
  schedule: 'Its schedule',
  catchUp: 'Catching up',
  owner: 'You',
  trigger: 'A trigger',
  event: 'Something new',
  followUp: 'The outcome of its requests',
  rehearsal: 'You, as a rehearsal',
};

export const starter = ({ startedBy, cause }: Run): string => startedBy ?? CAUSES[cause];
export const isOpen = ({ status }: Run): boolean => status === 'queued' || status === 'running';

const promptTokens = ({ input, cacheRead, cacheWrite }: Usage): number => input + cacheRead + cacheWrite;

export function cost({ costUsd, usage }: { costUsd: string | null; usage: Usage }): string {
  if (costUsd !== null) return dollars(costUsd);
  return promptTokens(usage) + usage.output ? 'Unpriced' : '';
}

/** "12,400 tokens in, 91% from the cache · 310 out". */
export function tokens(usage: Usage): string {
  const all = promptTokens(usage);
  if (!all) return '';
  const cached = `${Math.floor((usage.cacheRead / all) * 100)}% from the cache`;
  return `${count(all, 'token')} in, ${cached} · ${usage.output.toLocaleString('en')} out`;
}
