<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { Approval } from '../api/types.ts';
  import CallLinks from '../calls/CallLinks.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Section from '../components/Section.svelte';

  const MOST_SHOWN = 5;

  let { request }: { request: Approval } = $props();
  const callId = $derived(request.callId);
  const earlier = live(async () => {
    const { chainId, seq } = await api.getCall(callId);
    return (await api.listCalls({ chainId, before: seq, limit: MOST_SHOWN })).reverse();
  }, ['approval']);
</script>

<Section title="What led to this" level={3}>
  {#snippet actions()}<a class="small" href="#/activity/{request.chainId}/{callId}">Show in Activity</a>{/snippet}
  <Loaded query={earlier}>
    {#snippet children(calls)}
      {#if calls.length}<CallLinks {calls} />{:else}<p class="muted">No call came before it.</p>{/if}
    {/snippet}
  </Loaded>
</Section>
