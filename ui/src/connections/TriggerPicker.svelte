<!-- @component Ticks the agents that a client may start without asking. -->
<script lang="ts">
  import { liveAgents } from '../agents/agents.ts';
  import Option from '../components/Option.svelte';
  import Text from '../components/Text.svelte';

  let { triggers = $bindable() }: { triggers: string[] } = $props();
  const agents = liveAgents();
  const descriptions = $derived(
    new Map([
      ...triggers.map((id) => [id, 'There is no such agent now.'] as const),
      ...(agents.value ?? []).map(({ id, description }) => [id, description] as const),
    ]),
  );

  function toggle(id: string) {
    triggers = triggers.includes(id) ? triggers.filter((other) => other !== id) : [...triggers, id];
  }
</script>

{#if descriptions.size}
  <fieldset>
    <legend><strong>It may start, without asking</strong></legend>
    {#each descriptions as [id, description] (id)}
      <Option {description} checked={triggers.includes(id)} onchange={() => toggle(id)}><Text text={id} /></Option>
    {/each}
  </fieldset>
{/if}
