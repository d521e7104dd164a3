<script lang="ts">
  import type { AgentView } from '../api/types.ts';
  import ListRow from '../components/ListRow.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { dollars } from '../format/money.ts';
  import { agentPath, startInWords } from './agents.ts';
  import RunBadge from './RunBadge.svelte';
  import StateBadge from './StateBadge.svelte';

  let { agents, chosen }: { agents: AgentView[]; chosen: string | undefined } = $props();
</script>

<div class="scrolls">
  <ul aria-label="Agents">
    {#each agents as agent (agent.id)}
      {const { id, state, nextRunAt, lastRun, spendUsd } = $derived(agent)}
      <ListRow href="#{agentPath(id)}" current={id === chosen} testId="agent">
        <span class="row"><strong class="grow truncate"><Text text={id} /></strong><StateBadge {state} /></span>
        <span class="row muted small">
          <span class="grow truncate">
            {#if nextRunAt}Next <Time at={nextRunAt} />{:else if state !== 'broken'}{startInWords(agent)}{/if}
          </span>
          {#if Number(spendUsd)}<span title="Spent in the last 30 days">{dollars(spendUsd)}</span>{/if}
        </span>
        {#if lastRun}
          <span class="row muted small">
            <RunBadge status={lastRun.status} /><Time at={lastRun.startedAt ?? lastRun.createdAt} />
          </span>
        {/if}
      </ListRow>
    {/each}
  </ul>
</div>

<style>
  ul {
    padding: var(--space-2) 0;
  }
</style>
