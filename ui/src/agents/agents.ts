import { api } from '../api/client.ts';
import { live, type Live } from '../api/live.svelte.ts';
import type { AgentPreferences, AgentReport, AgentView, Event, RehearsalWish, Run } from '../api/types.ts';
import { router } from '../shell/router.svelte.ts';

/** Both the API's path and the screen's route. */
export const agentPath = (id: string): string => `/agents/${encodeURIComponent(id)}`;

export function concernsAgents(event: Event): boolean {
  return (
    event.type === 'settings' || event.type === 'catalog' || (event.type === 'data' && event.server === 'scheduler')
  );
}

export const liveAgents = (): Live<AgentView[]> => live(() => api.get<AgentView[]>('/agents'), concernsAgents);

export const liveAgentPreferences = (): Live<AgentPreferences> =>
  live(() => api.get<AgentPreferences>('/agent-settings'), concernsAgents);

/** Starts a run, and shows its chain. */
export async function runNow(id: string): Promise<void> {
  const { chainId } = await api.post<Run>(`${agentPath(id)}/runs`, {});
  router.go(`/activity/${chainId}`);
}

/** Starts a rehearsal, and shows it. */
export async function rehearse(id: string, wish: RehearsalWish): Promise<void> {
  const run = await api.post<Run>(`${agentPath(id)}/rehearsals`, wish);
  router.go(`${agentPath(id)}/${run.id}`);
}

/** What starts it. */
export function startInWords({ timetable, waitsFor }: AgentReport): string {
  if (!waitsFor) return timetable?.words ?? 'On demand';
  return timetable ? `${timetable.words}, only on ${waitsFor}` : `On ${waitsFor}`;
}
