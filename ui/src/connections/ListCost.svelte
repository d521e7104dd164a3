<!-- @component How long a client's tool list is, and a warning when that is too long for it. -->
<script lang="ts">
  import Notice from '../components/Notice.svelte';
  import { count } from '../format/words.ts';
  import { getHost } from '../shell/host.ts';
  import { listCost, USUAL_MOST_TOOLS, type Access } from './clients.ts';

  let { access, most = USUAL_MOST_TOOLS }: { access: Access; most?: number } = $props();
  const host = getHost();
  const { tools, tokens } = $derived(listCost(host, access));
  const cost = $derived(`${count(tools, 'tool')}, about ${count(tokens, 'token')} in each conversation.`);
</script>

{#if tools > most}
  <Notice tone="waiting">
    {cost} It handles about {most} well, and past that may drop some or choose badly. Give it fewer.
  </Notice>
{:else if tools}
  <p class="muted small">{cost}</p>
{/if}
