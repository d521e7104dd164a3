<!-- @component A panel of `<li>` rows. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  let { label, children }: { label: string; children: Snippet } = $props();
</script>

<ul class="panel" aria-label={label}>{@render children()}</ul>

<style>
  ul > :global(li) {
    padding: var(--space-3) var(--space-4);
    overflow-wrap: anywhere;
  }
  ul > :global(li + li) {
    border-top: 1px solid var(--line);
  }
</style>
