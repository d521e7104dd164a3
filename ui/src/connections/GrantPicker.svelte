<!-- @component Ticks servers, and single tools within them. While `access` is undefined, all that are set up are ticked. -->
<script lang="ts">
  import type { ServerView } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Disclosure from '../components/Disclosure.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Option from '../components/Option.svelte';
  import Text from '../components/Text.svelte';
  import { count } from '../format/words.ts';
  import { getHost } from '../shell/host.ts';
  import { changes, isGranted, withServers, type Access } from './clients.ts';
  import ListCost from './ListCost.svelte';

  let { legend, most, access = $bindable() }: { legend: string; most?: number; access: Access | undefined } = $props();
  const host = getHost();
  const setUp = $derived(host.setUp);
  const now: Access = $derived(access ?? { servers: setUp.map(({ id }) => id) });
  const shown = $derived((host.servers.value ?? []).filter((it) => setUp.includes(it) || now.servers.includes(it.id)));

  function toggleServer(server: ServerView) {
    const servers = now.servers.filter((id) => id !== server.id);
    change(now.servers.includes(server.id) ? { ...now, servers } : withServers(now, [server]));
  }

  function toggleTool(name: string) {
    const picked = now.tools ?? namesOf(now.servers);
    change({ ...now, tools: picked.includes(name) ? picked.filter((other) => other !== name) : [...picked, name] });
  }

  /** A list that leaves nothing out is no list, so that tools which come later are granted too. */
  function change(next: Access) {
    const all = namesOf(next.servers);
    const tools = all.filter((name) => next.tools?.includes(name) ?? true);
    access = { ...next, tools: tools.length < all.length ? tools : undefined };
  }

  function namesOf(servers: string[]): string[] {
    return shown.filter(({ id }) => servers.includes(id)).flatMap((server) => server.tools.map(({ name }) => name));
  }
</script>

<fieldset>
  <legend><strong>{legend}</strong></legend>
  <Loaded query={host.servers}>
    {#each shown as server (server.id)}
      {const ticked = $derived(now.servers.includes(server.id))}
      {const granted = $derived(server.tools.filter((tool) => isGranted(now, tool)).length)}
      {const all = $derived(count(server.tools.length, 'tool'))}
      <Option description={server.description} checked={ticked} onchange={() => toggleServer(server)}>
        <Text text={server.title} />
        {#if server.readiness.state !== 'ready'}
          <Badge>{server.readiness.state === 'off' ? 'Switched off' : 'Not set up'}</Badge>
        {/if}
      </Option>
      {#if ticked && server.tools.length}
        <div class="tools" role="group" aria-label="Tools of {server.title}">
          <Disclosure label={granted < server.tools.length ? `${granted} of ${all}` : all}>
            {#each server.tools as tool (tool.name)}
              <Option
                description={tool.name}
                checked={isGranted(now, tool)}
                disabled={now.readOnly && changes(tool)}
                onchange={() => toggleTool(tool.name)}
              >
                <Text text={tool.title} />
              </Option>
            {/each}
          </Disclosure>
        </div>
      {/if}
    {/each}
    {#if !now.servers.length}<p class="muted small" role="status">With nothing ticked, it can use no tool.</p>{/if}
  </Loaded>
</fieldset>
<div>
  <Option
    description="It can look things up, and cannot change anything or ask to."
    checked={!!now.readOnly}
    onchange={() => (access = { ...now, readOnly: !now.readOnly })}
  >
    <strong>Read-only</strong>
  </Option>
  <ListCost access={now} {most} />
</div>

<style>
  .tools {
    padding-left: var(--space-5);
  }
</style>
