<script lang="ts">
  import type { Client } from '../api/types.ts';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { getHost } from '../shell/host.ts';
  import { serverTitles } from './clients.ts';
  import ListCost from './ListCost.svelte';

  let { client, most }: { client: Client; most?: number } = $props();
  const host = getHost();
  const access = $derived([...serverTitles(host, client.servers), ...client.triggers.map((id) => `Starts ${id}`)]);
</script>

<p class="muted small">
  {#if client.lastSeenAt}Last seen <Time at={client.lastSeenAt} />{:else}Not seen yet{/if}
  · <Text text={access.join(', ') || 'No access'} />
  {#if client.readOnly}· Read-only{:else if client.tools}· Chosen tools only{/if}
</p>
<ListCost access={client} {most} />
