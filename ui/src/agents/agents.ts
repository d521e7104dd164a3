import { api } from '../api/endpoints.ts';
import { live, type Live } from '../api/live.svelte.ts';
import type { AgentPreferences, AgentReport, AgentView, Event, RehearsalWish } from '../api/types.ts';
import { router } from '../shell/router.svelte.ts';

/** The screen's route. */
export const agentPath = (id: string): string => `/agents/${encodeURIComponent(id)}`;

/** A name as it was typed, as an id. */
export const idOf = (name: string): string => name.trim().replace(/\s+/g, '-');

export function concernsAgents(event: Event): boolean {
  return (
    event.type === 'settings' || event.type === 'catalog' || (event.type === 'data' && event.server === 'scheduler')
  );
}

export const liveAgents = (): Live<AgentView[]> => live(api.listAgents, concernsAgents);

export const liveAgentPreferences = (): Live<AgentPreferences> => live(api.getAgentSettings, concernsAgents);

/** Starts a run, and shows its chain. */
export async function runNow(id: string): Promise<void> {
  const { chainId } = await api.startRun(id, {});
  router.go(`/activity/${chainId}`);
}

/** Starts a rehearsal, and shows it. */
export async function rehearse(id: string, wish: RehearsalWish): Promise<void> {
  const run = await api.rehearse(id, wish);
  router.go(`${agentPath(id)}/${run.id}`);
}

/** What starts it. */
export function startInWords({ timetable, waitsFor }: AgentReport): string {
  if (!waitsFor) return timetable?.words ?? 'On demand';
  return timetable ? `${timetable.words}, only on ${waitsFor}` : `On ${waitsFor}`;
}
