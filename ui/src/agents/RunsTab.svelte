<script lang="ts">
  import Activity from '@lucide/svelte/icons/activity';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Pager from '../components/Pager.svelte';
  import Rows from '../components/Rows.svelte';
  import Text from '../components/Text.svelte';
  import { duration, fullTime } from '../format/time.ts';
  import { agentPath, concernsAgents } from './agents.ts';
  import RunBadge from './RunBadge.svelte';
  import { cost, starter } from './runs.ts';

  let { id, onrehearse }: { id: string; onrehearse: (against: string) => void } = $props();
  let page = $state(1);
  const query = live(() => api.listRuns({ agentId: id, page }), concernsAgents);
</script>

<Loaded {query}>
  {#snippet children({ items, size, total })}
    {#if total}
      <div class="scrolls stack">
        <Rows label="Runs">
          {#each items as run (run.id)}
            {const { startedAt, endedAt } = $derived(run)}
            <li data-testid="run">
              <div class="row">
                <a href={run.cause === 'rehearsal' ? `#${agentPath(id)}/${run.id}` : `#/activity/${run.chainId}`}>
                  {fullTime(startedAt ?? run.createdAt)}
                </a>
                <RunBadge status={run.status} />
                <span class="grow truncate muted small"><Text text={starter(run)} /></span>
                <span class="muted small">
                  {[startedAt && endedAt && duration(endedAt - startedAt), cost(run)].filter(Boolean).join(' · ')}
                </span>
              </div>
              <div class="row">
                <p class="grow muted truncate">
                  <Text text={(run.message ?? run.summary).replace(/\s+/g, ' ').slice(0, 300)} />
                </p>
                {#if endedAt && run.turnCount && run.cause !== 'rehearsal'}
                  <button class="link small" onclick={() => onrehearse(run.id)}>Rehearse against this</button>
                {/if}
              </div>
            </li>
          {/each}
        </Rows>
        <Pager bind:page {size} {total} />
      </div>
    {:else}
      <Empty icon={Activity} title="It has not run yet">Run now tries it once, even while it is switched off.</Empty>
    {/if}
  {/snippet}
</Loaded>
