<script lang="ts">
  import type { AgentView } from '../api/types.ts';
  import Badge from '../components/Badge.svelte';
  import ListRow from '../components/ListRow.svelte';
  import Text from '../components/Text.svelte';
  import Time from '../components/Time.svelte';
  import { dollars } from '../format/money.ts';
  import { agentPath, startInWords } from './agents.ts';
  import RunBadge from './RunBadge.svelte';
  import StateBadge from './StateBadge.svelte';

  /** `edited` are the ids of the agents that have an unsaved edit. */
  let { agents, edited, chosen }: { agents: AgentView[]; edited: string[]; chosen: string | undefined } = $props();
  const removed = $derived(edited.filter((id) => agents.every((agent) => agent.id !== id)));
  /** A new or renamed agent is chosen before it is listed. */
  const listedChoice = $derived([...agents.map(({ id }) => id), ...removed].find((id) => id === chosen));

  function reveal(list: HTMLElement) {
    if (listedChoice) list.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest' });
  }
</script>

<div class="scrolls">
  <ul aria-label="Agents" {@attach reveal}>
    {#each agents as agent (agent.id)}
      {const { id, state, nextRunAt, lastRun, spendUsd } = $derived(agent)}
      <ListRow href="#{agentPath(id)}" current={id === chosen} testId="agent">
        <span class="row">
          <strong class="grow truncate"><Text text={id} /></strong>{#if edited.includes(id)}<Badge tone="accent">
              Unsaved
            </Badge>{/if}<StateBadge {state} />
        </span>
        <span class="row muted small">
          <span class="grow truncate">
            {#if agent.isOutOfBudget && state === 'on'}Waits for tomorrow’s budget{:else if nextRunAt}Next <Time
                at={nextRunAt}
              />{:else if state !== 'broken'}{startInWords(agent)}{/if}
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
    {#each removed as id (id)}
      <ListRow href="#{agentPath(id)}" current={id === chosen} testId="agent">
        <span class="row">
          <strong class="grow truncate"><Text text={id} /></strong><Badge tone="accent">Unsaved</Badge>
        </span>
        <span class="row muted small">Its file is gone</span>
      </ListRow>
    {/each}
  </ul>
</div>

<style>
  ul {
    padding: var(--space-2) 0;
  }
</style>
