<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import type { Snippet } from 'svelte';

  let { number, title, done, children }: { number: number; title: string; done: boolean; children: Snippet } = $props();
</script>

<li data-testid="step" data-done={done}>
  <span class="mark" data-tone={done ? 'success' : 'neutral'} aria-hidden="true">
    {#if done}<Check size={14} />{:else}{number}{/if}
  </span>
  <div class="stack grow">
    <h2>
      {title}{#if done}<span class="visually-hidden">, done</span>{/if}
    </h2>
    {@render children()}
  </div>
</li>

<style>
  li {
    --gap: var(--space-2);
    display: flex;
    gap: var(--space-3);
  }
  h2 {
    font-size: var(--size-heading);
    line-height: 24px;
  }
  .mark {
    display: grid;
    flex: none;
    place-items: center;
    width: 24px;
    height: 24px;
    border-radius: 50%;
    background: var(--tone-soft);
    color: var(--tone);
    font-weight: 600;
  }
</style>
