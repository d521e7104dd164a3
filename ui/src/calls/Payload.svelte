<!-- @component A call's arguments or a result's text. JSON reads as tables, and can be seen as it was sent. -->
<script lang="ts">
  import Braces from '@lucide/svelte/icons/braces';
  import Button from '../components/Button.svelte';
  import { parseData } from '../format/data.ts';
  import DatumView from './DatumView.svelte';
  import LongText from './LongText.svelte';

  let { text, label }: { text: string; label: string } = $props();
  let raw = $state(false);
  const datum = $derived(parseData(text));
</script>

<div class={['payload', { switchable: datum }]}>
  {#if datum}
    <span class="switch">
      <Button
        variant="ghost"
        icon={Braces}
        aria-label="{label} as JSON"
        aria-pressed={raw}
        onclick={() => (raw = !raw)}
      />
    </span>
  {/if}
  {#if datum && !raw}<DatumView {datum} {label} />{:else}<div class={{ mono: raw }}><LongText {text} /></div>{/if}
</div>

<style>
  .payload {
    position: relative;
    padding: var(--space-2) var(--space-3);
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--surface);
  }
  .switchable > .mono,
  .switchable > :global(dl > dd:nth-child(2):not(.whole)) {
    padding-right: var(--space-6);
  }
  .switch {
    position: absolute;
    top: var(--space-1);
    right: var(--space-1);
    z-index: 1;
  }
</style>
