<!-- @component One chain as a timeline, a page of calls at a time. -->
<script lang="ts">
  import ChevronDown from '@lucide/svelte/icons/chevron-down';
  import ChevronUp from '@lucide/svelte/icons/chevron-up';
  import Undo2 from '@lucide/svelte/icons/undo-2';
  import RunSummary from '../agents/RunSummary.svelte';
  import TurnRow from '../agents/TurnRow.svelte';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import type { Event } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Pane from '../components/Pane.svelte';
  import { fullTime } from '../format/time.ts';
  import { count } from '../format/words.ts';
  import { router } from '../shell/router.svelte.ts';
  import { bars } from './bars.ts';
  import CallRow from './CallRow.svelte';
  import type { Filter } from './filter.svelte.ts';
  import { interleave } from './interleave.ts';
  import UndoDialog from './UndoDialog.svelte';

  const PAGE = 100;

  let { id, filter }: { id: string; filter: Filter } = $props();
  let whole = $state(false);
  /** The `before` of each page that was gone back to. With none, the latest calls show. */
  let pages = $state.raw<number[]>([]);
  let undoing = $state<string>();
  /** The newest call on show, once the latest page is full. */
  let fullUpTo: number | undefined;

  const concerns = (event: Event) => event.type === 'approval' || ('chainId' in event && event.chainId === id);
  const timeline = live(async () => {
    const wanted = { ...(whole ? {} : filter.query), chainId: id, before: pages.at(-1), limit: PAGE + 1 };
    const [chain, found] = await Promise.all([api.getChain(id), api.listCalls(wanted)]);
    // Runs are forgotten by age, and a chain with an open request outlives that.
    const run = 'agentId' in chain.caller.kind ? await api.getRun(id).catch(() => undefined) : undefined;
    // New calls would push a full page's first rows out from under the reader, so they start a later page.
    if (!wanted.before && fullUpTo && found[0]?.seq !== fullUpTo) turnTo([fullUpTo + 1]);
    else fullUpTo = !wanted.before && found.length >= PAGE ? found[0]?.seq : undefined;
    return { chain, run, calls: found.slice(0, PAGE).reverse(), hasEarlier: found.length > PAGE };
  }, concerns);

  function turnTo(wanted: number[]) {
    [pages, fullUpTo] = [wanted, undefined];
  }

  function toggleWhole() {
    whole = !whole;
    turnTo([]);
  }
</script>

<Loaded query={timeline}>
  {#snippet children({ chain, run, calls, hasEarlier })}
    {const turns = $derived(whole || !filter.narrows || !chain.callCount ? (run?.turns ?? []) : [])}
    {const rows = $derived(interleave(calls, turns, { hasEarlier, hasLater: pages.length > 0 }))}
    {const placed = $derived(bars(calls))}
    <Pane title={chain.caller.name}>
      {#snippet subtitle()}
        {count(chain.callCount, 'call')} · {fullTime(chain.startedAt)}
        {#if chain.inferred && chain.callCount > 1}
          · <span title="The app named no conversation, so these may belong to several.">grouped by timing</span>
        {/if}
      {/snippet}
      {#snippet aside()}
        {#if calls.length < chain.callCount || calls.some(({ change }) => change === 'undoable')}
          <Button icon={Undo2} onclick={() => (undoing = id)}>Undo chain…</Button>
        {/if}
      {/snippet}
      {#if run}<RunSummary {run} />{/if}
      {#if filter.narrows && chain.callCount}
        <p class="muted">
          {whole ? 'Every call is shown.' : 'Only the calls that match are shown.'}
          <button class="link" onclick={toggleWhole}>{whole ? 'Show only matches' : 'Show the whole chain'}</button>
        </p>
      {/if}
      {#if hasEarlier}
        <Button icon={ChevronUp} onclick={() => turnTo([...pages, calls[0]?.seq ?? 0])}>Earlier calls</Button>
      {/if}
      <ol class="panel" aria-label="Calls" hidden={!rows.length}>
        {#each rows as { key, call, turn } (key)}
          {#if call}
            {const wanted = $derived(call.id === router.part)}
            <CallRow
              {call}
              bar={placed[calls.indexOf(call)]}
              {wanted}
              alone={rows.length === 1}
              onundo={() => (undoing = call.id)}
            />
          {:else if turn}
            <TurnRow {turn} streaming={!turn.endedAt && run?.status === 'running'} />
          {/if}
        {/each}
      </ol>
      {#if pages.length}<Button icon={ChevronDown} onclick={() => turnTo(pages.slice(0, -1))}>Later calls</Button>{/if}
    </Pane>
  {/snippet}
</Loaded>
{#if undoing}<UndoDialog id={undoing} onclose={() => (undoing = undefined)} />{/if}

<style>
  ol {
    overflow: hidden;
  }
</style>
