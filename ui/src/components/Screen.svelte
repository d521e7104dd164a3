<!-- @component The frame of a screen: a title bar, an optional toolbar, and the rest. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    title: string;
    /** `column` is padded and of a readable width, `wide` is padded, and `fill` leaves scrolling to the content. */
    layout?: 'column' | 'wide' | 'fill';
    actions?: Snippet;
    toolbar?: Snippet;
    children: Snippet;
  }

  let { title, layout = 'column', actions, toolbar, children }: Props = $props();
</script>

<header class="row">
  <h1 class="grow truncate">{title}</h1>
  {@render actions?.()}
</header>
{#if toolbar}<div class="toolbar row">{@render toolbar()}</div>{/if}
{#if layout === 'fill'}
  <div class="fill">{@render children()}</div>
{:else}
  <div class="scroll"><div class="stack page {layout}">{@render children()}</div></div>
{/if}

<style>
  header,
  .toolbar {
    flex: none;
    padding: var(--space-2) var(--space-4);
    border-bottom: 1px solid var(--line);
  }
  header {
    height: var(--bar);
  }
  h1 {
    font-size: var(--size-heading);
  }
  .fill {
    display: flex;
    flex: 1;
    min-height: 0;
  }
  .scroll {
    position: relative;
    flex: 1;
    overflow-y: auto;
  }
  .page {
    gap: var(--space-6);
    min-height: 100%;
    margin: 0 auto;
    padding: var(--space-6);
  }
  .column {
    max-width: 760px;
  }
</style>
