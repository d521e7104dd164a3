<!-- @component What a place shows when it has nothing: say what to do. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Icon } from './types.ts';

  interface Props {
    icon: Icon;
    title: string;
    children?: Snippet;
    actions?: Snippet;
  }

  let { icon: Glyph, title, children, actions }: Props = $props();
</script>

<div class="empty">
  <span class="glyph"><Glyph size={20} /></span>
  <h2>{title}</h2>
  {#if children}<p class="muted">{@render children()}</p>{/if}
  {#if actions}<div class="row">{@render actions()}</div>{/if}
</div>

<style>
  .empty {
    display: flex;
    flex: 1;
    flex-direction: column;
    align-items: center;
    justify-content: center;
    gap: var(--space-1);
    padding: var(--space-8) var(--space-6);
    text-align: center;
  }
  .glyph {
    display: flex;
    margin-bottom: var(--space-2);
    padding: var(--space-3);
    border-radius: var(--radius-large);
    background: var(--hover);
    color: var(--text-muted);
  }
  h2 {
    font-size: var(--size-heading);
  }
  p {
    max-width: 380px;
    overflow-wrap: anywhere;
  }
  .row {
    margin-top: var(--space-3);
  }
</style>
