// How a run is named and drawn.
import ChartPie from '@lucide/svelte/icons/chart-pie';
import CircleStop from '@lucide/svelte/icons/circle-stop';
import Unplug from '@lucide/svelte/icons/unplug';
import type { Run, RunStatus, Usage } from '../api/types.ts';
import { CALL_LOOKS, type Look } from '../calls/states.ts';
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

const CAUSES = {
  schedule: 'Its schedule',
  catchUp: 'Catching up',
  owner: 'You',
  trigger: 'A trigger',
  event: 'Something new',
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
