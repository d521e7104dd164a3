<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import { untrack } from 'svelte';
  import type { CallSummary } from '../api/types.ts';
  import StateIcon from '../calls/StateIcon.svelte';
  import { LOOKS } from '../calls/states.ts';
  import Badge from '../components/Badge.svelte';
  import Text from '../components/Text.svelte';
  import { clockTime, duration } from '../format/time.ts';
  import { getHost } from '../shell/host.ts';
  import type { Bar } from './bars.ts';
  import CallDetails from './CallDetails.svelte';

  interface Props {
    call: CallSummary;
    bar?: Bar;
    /** The address names it, so it starts open and in view. */
    wanted: boolean;
    /** It is the only row, so it starts open. */
    alone: boolean;
    onundo: () => void;
  }

  const CHANGES = { undoable: 'Can be undone', undone: 'Undone', irreversible: 'Cannot be undone' };

  let { call, bar, wanted, alone, onundo }: Props = $props();
  const host = getHost();
  let open = $state(untrack(() => wanted || alone));
  const look = $derived(LOOKS[call.status]);
  const tone = $derived(call.status === 'ok' ? 'accent' : look.tone);

  function reveal(row: HTMLElement) {
    if (untrack(() => wanted)) row.scrollIntoView({ block: 'nearest' });
  }
</script>

<li {@attach reveal} data-testid="call">
  <button aria-expanded={open} onclick={() => (open = !open)}>
    <StateIcon of={call.status} />
    <span class="row">
      <span class="truncate title"><Text text={host.titleOf(call)} /></span>
      {#if call.status !== 'ok'}
        <Badge tone={look.tone}>{look.label}</Badge>
      {:else if call.change}
        <Badge tone={call.change === 'undoable' ? 'accent' : 'neutral'}>{CHANGES[call.change]}</Badge>
      {/if}
    </span>
    <span class="track" data-tone={tone}>
      {#if bar}<span class="bar" style:left="min({bar.start * 100}%, 100% - 3px)" style:width="{bar.length * 100}%"
        ></span>{/if}
    </span>
    <ChevronRight size={14} class="muted chevron" />
    <span class="gist muted small truncate"><Text text={call.gist} /></span>
    <span class="times row muted small">
      <span>{clockTime(call.startedAt)}</span>
      <span>{call.durationMs === null ? '' : duration(call.durationMs)}</span>
    </span>
  </button>
  {#if open}<div class="details stack"><CallDetails id={call.id} {onundo} /></div>{/if}
</li>

<style>
  li:not(:first-child) {
    border-top: 1px solid var(--line);
  }
  button {
    display: grid;
    grid-template-columns: 14px minmax(0, 1fr) max(132px, 28%) 14px;
    align-items: center;
    gap: 0 var(--space-2);
    width: 100%;
    padding: 6px var(--space-3);
    outline-offset: -2px;
  }
  button:hover {
    background: var(--sunken);
  }
  [aria-expanded='true'] :global(.chevron) {
    transform: rotate(90deg);
  }
  .title {
    font-weight: 500;
  }
  .gist {
    grid-column: 2;
  }
  .times {
    justify-content: space-between;
    white-space: nowrap;
  }
  .track {
    position: relative;
    height: 6px;
    border-radius: 3px;
    background: var(--hover);
  }
  .bar {
    position: absolute;
    min-width: 3px;
    height: 100%;
    border-radius: inherit;
    background: var(--tone);
  }
  .details {
    padding: var(--space-3);
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }
</style>
