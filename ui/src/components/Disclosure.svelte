<!-- @component Something that is one click away. It is not drawn until then. -->
<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import type { Snippet } from 'svelte';

  let { label, children }: { label: string; children: Snippet } = $props();
  let open = $state(false);
</script>

<details bind:open>
  <summary class="muted small"><ChevronRight size={14} />{label}</summary>
  {#if open}<div class="content">{@render children()}</div>{/if}
</details>

<style>
  summary {
    display: flex;
    align-items: center;
    gap: var(--space-1);
    width: fit-content;
    min-height: 24px;
    border-radius: 4px;
    font-weight: 500;
    cursor: default;
  }
  summary:hover {
    color: var(--text);
  }
  summary::-webkit-details-marker {
    display: none;
  }
  [open] > summary :global(svg) {
    transform: rotate(90deg);
  }
  .content {
    margin-top: var(--space-1);
  }
</style>
