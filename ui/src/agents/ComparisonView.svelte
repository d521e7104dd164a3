<!-- @component A past run's calls beside a rehearsal's. -->
<script lang="ts">
  import type { CallSummary, Comparison } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import Text from '../components/Text.svelte';
  import { count } from '../format/words.ts';
  import { getHost } from '../shell/host.ts';

  let { comparison }: { comparison: Comparison } = $props();
  const host = getHost();
  const { pairs, partsAt } = $derived(comparison);
  const unrecorded = $derived(pairs.filter(({ source }) => source === 'unrecorded').length);
</script>

{#snippet cell(call: CallSummary | null)}
  {#if call}
    <a href="#/activity/{call.chainId}/{call.id}"><Text text={host.titleOf(call)} /></a>
    <p class="muted small truncate"><Text text={call.gist} /></p>
  {:else}<span class="muted">No call</span>{/if}
{/snippet}

<p>
  <strong>{partsAt === null ? 'It made the same calls as the past run.' : `They part at call ${partsAt + 1}.`}</strong>
  {#if unrecorded}The record had no answer to {count(unrecorded, 'call')}, so today's was used.{/if}
</p>
<table class="panel" aria-label="Both runs">
  <thead><tr><th scope="col">Past run</th><th scope="col">Rehearsal</th></tr></thead>
  <tbody>
    {#each pairs as { past, now, source }, index (index)}
      <tr class={{ parting: index === partsAt }}>
        <td>{@render cell(past)}</td>
        <td>
          {@render cell(now)}
          {#if index === partsAt}<Badge tone="waiting">They part here</Badge>{/if}
          {#if source === 'unrecorded'}<Badge>Not in the record</Badge>{/if}
        </td>
      </tr>
    {/each}
  </tbody>
</table>

<style>
  table {
    width: 100%;
    border-spacing: 0;
    table-layout: fixed;
  }
  th,
  td {
    padding: var(--space-2) var(--space-3);
    text-align: left;
    vertical-align: top;
  }
  td {
    border-top: 1px solid var(--line);
  }
  .parting {
    background: var(--waiting-soft);
  }
</style>
