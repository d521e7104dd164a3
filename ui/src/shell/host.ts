// What every screen may want to know about the host, fetched once for all of them.
import { createContext } from 'svelte';
import { api } from '../api/client.ts';
import { live } from '../api/live.svelte.ts';
import type { Preferences, PreferencesChange, ServerView, Status } from '../api/types.ts';

export class Host {
  status = live(() => api.get<Status>('/status'), ['approval', 'settings', 'catalog']);
  settings = live(() => api.get<Preferences>('/settings'), ['settings']);
  servers = live(() => api.get<ServerView[]>('/servers'), ['catalog', 'settings']);

  async change(change: PreferencesChange): Promise<void> {
    await api.patch('/settings', change);
    await this.settings.refresh();
  }

  /** A tool's name for people, or the name as it is when there is none. */
  toolTitle(name: string): string {
    return this.servers.value?.flatMap((server) => server.tools).find((tool) => tool.name === name)?.title ?? name;
  }
}

export const [getHost, setHost] = createContext<Host>();
