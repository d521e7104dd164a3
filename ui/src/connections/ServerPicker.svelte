<!-- @component Ticks servers. While `servers` is undefined, all that are set up are ticked. -->
<script lang="ts">
  import Badge from '../components/Badge.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Option from '../components/Option.svelte';
  import { getHost } from '../shell/host.ts';

  let { legend, servers = $bindable() }: { legend: string; servers: string[] | undefined } = $props();
  const host = getHost();
  const setUp = $derived(host.setUp);
  const ticked = $derived(servers ?? setUp.map((server) => server.id));

  function toggle(id: string) {
    servers = ticked.includes(id) ? ticked.filter((other) => other !== id) : [...ticked, id];
  }
</script>

<fieldset>
  <legend><strong>{legend}</strong></legend>
  <Loaded query={host.servers}>
    {#snippet children(all)}
      {#each all.filter((server) => setUp.includes(server) || ticked.includes(server.id)) as server (server.id)}
        <Option
          description={server.description}
          checked={ticked.includes(server.id)}
          onchange={() => toggle(server.id)}
        >
          {server.title}
          {#if server.readiness.state !== 'ready'}
            <Badge>{server.readiness.state === 'off' ? 'Switched off' : 'Not set up'}</Badge>
          {/if}
        </Option>
      {/each}
      {#if !ticked.length}<p class="muted small" role="status">With nothing ticked, it can use no tool.</p>{/if}
    {/snippet}
  </Loaded>
</fieldset>
