// What every screen may want to know about the host, fetched once for all of them.
import { createContext } from 'svelte';
import { NOTEPAD_TITLE, NOTEPAD_TOOL } from '../agents/notepad.ts';
import { api } from '../api/endpoints.ts';
import { live } from '../api/live.svelte.ts';
import type { CallSummary, PreferencesChange, ServerView } from '../api/types.ts';

type Named = { name: string; title: string };

export class Host {
  status = live(api.getStatus, ['approval', 'settings', 'catalog', 'data', 'rules']);
  settings = live(api.getSettings, ['settings']);
  servers = live(api.listServers, ['catalog', 'settings']);

  get setUp(): ServerView[] {
    return this.servers.value?.filter((server) => server.readiness.state !== 'notSetUp') ?? [];
  }

  async change(change: PreferencesChange): Promise<void> {
    await api.changeSettings(change);
    await this.settings.refresh();
  }

  /** What was called, for people, or its name as it is when it has no title. */
  titleOf({ kind, tool }: CallSummary): string {
    if (kind === 'undo') return 'Undo';
    if (kind === 'owner') return tool.charAt(0).toUpperCase() + tool.slice(1).replaceAll('_', ' ');
    if (tool === NOTEPAD_TOOL) return NOTEPAD_TITLE;
    const offered = this.servers.value?.flatMap((server): Named[] =>
      kind === 'prompt' ? server.prompts : server.tools,
    );
    return offered?.find(({ name }) => name === tool)?.title ?? tool;
  }
}

export const [getHost, setHost] = createContext<Host>();
