<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    title: string;
    level?: 2 | 3;
    actions?: Snippet;
    children: Snippet;
  }

  let { title, level = 2, actions, children }: Props = $props();
</script>

<section class="stack">
  <div class="row">
    <svelte:element this={`h${level}`} class={['grow', { minor: level === 3 }]}>{title}</svelte:element>
    {@render actions?.()}
  </div>
  {@render children()}
</section>

<style>
  section {
    gap: var(--space-2);
  }
  .minor {
    color: var(--text-muted);
    font-size: var(--size-small);
  }
</style>
