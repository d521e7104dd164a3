<script lang="ts">
  import Activity from '@lucide/svelte/icons/activity';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { Event, RunStatus } from '../api/types.ts';
  import Empty from '../components/Empty.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Pager from '../components/Pager.svelte';
  import Rows from '../components/Rows.svelte';
  import Select from '../components/Select.svelte';
  import Text from '../components/Text.svelte';
  import { gist } from '../format/markdown.ts';
  import { duration, fullTime } from '../format/time.ts';
  import { count } from '../format/words.ts';
  import { agentPath, concernsAgents } from './agents.ts';
  import RunBadge from './RunBadge.svelte';
  import { cost, RUN_LOOKS, starter } from './runs.ts';

  let { id, onrehearse }: { id: string; onrehearse: (against: string) => void } = $props();
  let page = $state(1);
  let status = $state<RunStatus>();
  const statuses = [
    { value: undefined, label: 'All runs' },
    ...Object.entries(RUN_LOOKS).map(([value, { label }]) => ({ value: value as RunStatus, label })),
  ];

  /** Applying, dropping and undoing a rehearsal's changes are announced by their chains. */
  const concerns = (event: Event): boolean =>
    concernsAgents(event) || ('chainId' in event && Object.keys(query.value?.effects ?? {}).length > 0);
  const query = live(() => api.listRuns({ agentId: id, status, page }), concerns);
</script>

<Loaded {query}>
  {#snippet children({ items, effects, size, total })}
    {#if total || status}
      <div class="row">
        <span class="grow muted small">{count(total, 'run')}</span>
        <Select
          aria-label="Status"
          options={statuses}
          bind:value={() => status, (value) => ([status, page] = [value, 1])}
        />
      </div>
    {/if}
    {#if total}
      <div class="scrolls stack">
        <Rows label="Runs">
          {#each items as run (run.id)}
            {const { startedAt, endedAt } = $derived(run)}
            <li data-testid="run">
              <div class="row wraps">
                <a href={run.cause === 'rehearsal' ? `#${agentPath(id)}/${run.id}` : `#/activity/${run.chainId}`}>
                  {fullTime(startedAt ?? run.createdAt)}
                </a>
                <RunBadge status={run.status} effects={effects[run.id]} />
                <span class="starter muted small"><Text text={starter(run)} /></span>
                <span class="muted small">
                  {[startedAt && endedAt && duration(endedAt - startedAt), cost(run)].filter(Boolean).join(' · ')}
                </span>
              </div>
              <div class="row">
                <p class="grow muted truncate">
                  <Text text={run.message ?? gist(run.summary)} />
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
    {:else if status}
      <Empty icon={Activity} title="No such run">None of its runs has this status.</Empty>
    {:else}
      <Empty icon={Activity} title="It has not run yet">Run now tries it once, even while it is switched off.</Empty>
    {/if}
  {/snippet}
</Loaded>

<style>
  .wraps {
    flex-wrap: wrap;
    row-gap: 0;
  }
  .starter {
    flex: auto;
  }
</style>
