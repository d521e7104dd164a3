<!-- @component What to do on the tablet, in order. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  let { label, children }: { label: string; children: Snippet } = $props();
</script>

<ol aria-label={label}>{@render children()}</ol>

<style>
  ol {
    display: grid;
    gap: var(--space-1);
    padding-left: 1.5em;
    list-style: decimal;
  }
</style>
