<!-- @component What the model said between two calls. -->
<script lang="ts">
  import Bot from '@lucide/svelte/icons/bot';
  import LoaderCircle from '@lucide/svelte/icons/loader-circle';
  import type { Turn } from '../api/types.ts';
  import LongText from '../calls/LongText.svelte';
  import Markdown from '../calls/Markdown.svelte';
  import Disclosure from '../components/Disclosure.svelte';
  import Text from '../components/Text.svelte';
  import { duration } from '../format/time.ts';
  import { cost, tokens } from './runs.ts';

  let { turn, streaming }: { turn: Turn; streaming: boolean } = $props();
  const figures = $derived([turn.endedAt && duration(turn.endedAt - turn.startedAt), tokens(turn.usage), cost(turn)]);
</script>

<li data-testid="turn">
  {#if streaming}<LoaderCircle size={14} class="spin muted" />{:else}<Bot size={14} class="muted" />{/if}
  <div class="grow">
    {#each turn.notes as note, index (index)}<p class="note small"><Text text={note} /></p>{/each}
    {#if turn.thinking}
      <Disclosure label="Thinking"><p class="muted"><LongText text={turn.thinking} /></p></Disclosure>
    {/if}
    {#if turn.words}<div class="words"><Markdown text={turn.words} /></div>{/if}
    <p class="muted small">{[`Turn ${turn.number}`, ...figures].filter(Boolean).join(' · ')}</p>
  </div>
</li>

<style>
  li {
    display: flex;
    gap: var(--space-2);
    padding: 6px var(--space-3);
    background: var(--sunken);
  }
  li:not(:first-child) {
    border-top: 1px solid var(--line);
  }
  li > :global(svg) {
    margin-top: 3px;
  }
  .words {
    margin-bottom: var(--space-1);
  }
  .note {
    color: var(--waiting);
  }
</style>
