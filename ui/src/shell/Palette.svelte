<!-- @component Reaches any screen, waiting request, agent, tool or switch by typing. It never decides a request. -->
<script lang="ts">
  import Bot from '@lucide/svelte/icons/bot';
  import Inbox from '@lucide/svelte/icons/inbox';
  import Pause from '@lucide/svelte/icons/pause';
  import Play from '@lucide/svelte/icons/play';
  import Search from '@lucide/svelte/icons/search';
  import SunMoon from '@lucide/svelte/icons/sun-moon';
  import Wrench from '@lucide/svelte/icons/wrench';
  import { agentPath, liveAgents } from '../agents/agents.ts';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { PreferencesChange } from '../api/types.ts';
  import { modal } from '../components/modal.ts';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import type { Icon } from '../components/types.ts';
  import { matches } from '../format/words.ts';
  import { getHost } from './host.ts';
  import { router } from './router.svelte.ts';
  import { SCREENS } from './screens.ts';

  interface Command {
    title: string;
    note: string;
    icon: Icon;
    run: () => void;
  }

  let { onclose }: { onclose: () => void } = $props();

  const id = $props.id();
  const host = getHost();
  const requests = live(() => api.listApprovals({ shelf: 'open' }));
  const agents = liveAgents();
  let typed = $state('');
  let active = $state(0);

  const link = (title: string, note: string, icon: Icon, path: string): Command => {
    return { title, note, icon, run: () => router.go(path) };
  };
  const setting = (title: string, icon: Icon, change: PreferencesChange): Command => {
    return { title, note: 'Setting', icon, run: () => void host.change(change).catch(toastFailure) };
  };

  const commands = $derived([
    ...SCREENS.map((screen) => link(screen.title, 'Screen', screen.icon, `/${screen.id}`)),
    ...(requests.value ?? []).map(({ id, preview }) =>
      link(`${preview.title} · ${preview.subject}`, 'Waiting', Inbox, `/inbox/${id}`),
    ),
    ...(agents.value ?? []).map(({ id }) => link(id, 'Agent', Bot, agentPath(id))),
    host.settings.value?.paused
      ? setting('Resume everything', Play, { paused: false })
      : setting('Pause everything', Pause, { paused: true }),
    ...(['light', 'dark', 'system'] as const).map((theme) => setting(`Use the ${theme} theme`, SunMoon, { theme })),
    ...(host.servers.value ?? [])
      .flatMap((server) => server.tools)
      .map(({ title, name }) => link(title, name, Wrench, `/tools/${name}`)),
  ]);
  const leads = ({ title }: Command) => Number(title.toLowerCase().startsWith(typed.trim().toLowerCase()));
  const found = $derived(
    commands.filter(({ title, note }) => matches(typed, title, note)).sort((a, b) => leads(b) - leads(a)),
  );

  function choose(command: Command | undefined) {
    if (!command) return;
    command.run();
    onclose();
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.isComposing) return;
    if (event.key === 'Enter') choose(found[active]);
    else if (event.key === 'ArrowDown') active = (active + 1) % (found.length || 1);
    else if (event.key === 'ArrowUp') active = (active || found.length || 1) - 1;
    else return;
    event.preventDefault();
    document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: 'nearest' });
  }
</script>

<dialog
  {@attach modal}
  aria-label="Go to"
  {onclose}
  onclick={(event) => event.target === event.currentTarget && onclose()}
>
  <div class="row query">
    <Search size={16} />
    <input
      class="grow"
      role="combobox"
      aria-label="Go to"
      aria-expanded={found.length > 0}
      aria-controls={id}
      aria-activedescendant={found[active] && `${id}-${active}`}
      placeholder="Go to a screen, a request, an agent or a tool…"
      spellcheck="false"
      bind:value={typed}
      oninput={() => (active = 0)}
      {onkeydown}
    />
  </div>
  <div {id} role="listbox" aria-label="Commands" hidden={!found.length}>
    {#each found as command, index (index)}
      <button
        id="{id}-{index}"
        class="row"
        role="option"
        tabindex="-1"
        aria-selected={index === active}
        onpointermove={() => (active = index)}
        onclick={() => choose(command)}
      >
        <command.icon size={16} class="muted" />
        <span class="grow truncate"><Text text={command.title} /></span>
        <span class="muted small">{command.note}</span>
      </button>
    {/each}
  </div>
  {#if !found.length}<p class="muted" role="status">Nothing matches.</p>{/if}
</dialog>

<style>
  dialog[open] {
    width: 560px;
    max-height: 66vh;
    margin-top: 14vh;
  }
  .query {
    flex: none;
    height: var(--bar);
    padding: 0 var(--space-4);
    border-bottom: 1px solid var(--line);
  }
  input {
    border: 0;
    outline: 0;
    background: none;
    font-size: var(--size-heading);
  }
  [role='listbox'] {
    padding: var(--space-2);
    overflow-y: auto;
  }
  button {
    width: 100%;
    height: 32px;
    padding: 0 var(--space-2);
    border-radius: var(--radius);
  }
  [aria-selected='true'] {
    background: var(--accent-soft);
  }
  p {
    padding: var(--space-4);
  }
</style>
