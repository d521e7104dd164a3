<!-- @component Says why an agent will not run. One that is on needs no word. -->
<script lang="ts">
  import type { AgentState } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';

  let { state }: { state: AgentState } = $props();
</script>

{#if state === 'broken'}
  <Badge tone="danger">Has an error</Badge>
{:else if state === 'paused'}
  <Badge tone="waiting">Paused</Badge>
{:else if state === 'off'}
  <Badge>Off</Badge>
{/if}
