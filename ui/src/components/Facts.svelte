<!-- @component Labels beside their values. The children are `<dt>` and `<dd>` pairs. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  let { children }: { children: Snippet } = $props();
</script>

<dl>{@render children()}</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: var(--label-width, 104px) minmax(0, 1fr);
    align-items: baseline;
    gap: 6px var(--space-3);
  }
  dl > :global(dt) {
    color: var(--text-muted);
    overflow-wrap: anywhere;
  }
  dl > :global(.whole) {
    grid-column: 1 / -1;
  }
</style>
