<!-- @component How a run stands, above its chain. -->
<script lang="ts">
  import CircleStop from '@lucide/svelte/icons/circle-stop';
  import { api } from '../api/endpoints.ts';
  import { stringifyJson } from '../api/json.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Run } from '../api/types.ts';
  import LongText from '../calls/LongText.svelte';
  import Button from '../components/Button.svelte';
  import Facts from '../components/Facts.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { toastFailure } from '../components/toasts.svelte.ts';
  import { duration } from '../format/time.ts';
  import { count } from '../format/words.ts';
  import { agentPath } from './agents.ts';
  import FollowedRuns from './FollowedRuns.svelte';
  import RunBadge from './RunBadge.svelte';
  import { cost, isOpen, RUN_LOOKS, starter, tokens } from './runs.ts';

  let { run }: { run: Run } = $props();
  const stopping = new Task();
  /** The fields that usually name an item of news. Any other item is shown by its first field. */
  const nameOf = (item: Record<string, unknown>) =>
    String(item.subject ?? item.vaultSubPath ?? item.name ?? Object.values(item)[0]);
  const stop = () => stopping.run(() => api.stopRun(run.id).catch(toastFailure));
</script>

<section class="stack" aria-label="Run" data-testid="run-summary">
  <div class="row status">
    <RunBadge status={run.status} />
    <span class="grow muted">
      {count(run.turnCount, 'turn')}{#if run.startedAt && run.endedAt}&nbsp;· {duration(
          run.endedAt - run.startedAt,
        )}{/if}
    </span>
    {#if run.cause === 'rehearsal'}<Button href="#{agentPath(run.agentId)}/{run.id}">See what it planned</Button>{/if}
    {#if isOpen(run)}<Button icon={CircleStop} busy={stopping.busy} onclick={stop}>Stop</Button>{/if}
  </div>
  {#if run.message}<Notice tone={RUN_LOOKS[run.status].tone}><Text text={run.message} /></Notice>{/if}
  <Facts>
    <dt>Agent</dt>
    <dd>
      <a href="#{agentPath(run.agentId)}"><Text text={run.agentId} /></a>
      {#if run.version}<span class="muted">· version <code>{run.version.slice(0, 7)}</code></span>{/if}
      {#if run.model}<span class="muted">· <Text text={run.model} /></span>{/if}
    </dd>
    <dt>Started by</dt>
    <dd><Text text={starter(run)} /></dd>
    <FollowedRuns follows={run.follows} />
    {#each run.news as { what, items, remaining } (what)}
      <dt>Told of</dt>
      <dd>
        <Text text={what} />
        <span class="muted">· {items.length}{remaining ? `, with ${remaining} left for later` : ''}</span>
        <p class="muted small"><LongText text={items.map(nameOf).join(' · ')} limit={300} /></p>
      </dd>
    {/each}
    {#if run.input !== null}
      <dt>Input</dt>
      <dd class="mono"><LongText text={stringifyJson(run.input)} limit={300} /></dd>
    {/if}
    {#if tokens(run.usage)}
      <dt>Cost</dt>
      <dd>{cost(run)} <span class="muted">· {tokens(run.usage)}</span></dd>
    {/if}
  </Facts>
</section>

<style>
  .status {
    min-height: var(--control);
  }
</style>
