<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Tone } from './types.ts';

  let { tone = 'neutral', title, children }: { tone?: Tone; title?: string; children: Snippet } = $props();
</script>

<span class="badge" data-tone={tone} {title}>{@render children()}</span>

<style>
  .badge {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: var(--space-1);
    padding: 0 6px;
    border-radius: 4px;
    background: var(--tone-soft);
    color: var(--tone);
    font-size: var(--size-small);
    font-weight: 500;
    white-space: nowrap;
  }
</style>
