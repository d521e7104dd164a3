<!-- @component A list on the left and the chosen item on the right. J and K, or the arrows in the list, move on. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { isShortcut } from './keys.ts';

  const STEPS: Record<string, number> = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };

  let { list, narrow = false, children }: { list: Snippet; narrow?: boolean; children: Snippet } = $props();
  let side = $state<HTMLElement>();

  function move(event: KeyboardEvent) {
    const step = STEPS[event.key];
    if (!step || !side || !isShortcut(event)) return;
    if (event.key.startsWith('Arrow') && !side.contains(document.activeElement)) return;
    event.preventDefault();
    const links = [...side.querySelectorAll<HTMLElement>('[data-list-row]')];
    const next = links[links.findIndex((link) => link.hasAttribute('aria-current')) + step];
    next?.focus();
    next?.click();
  }
</script>

<svelte:window onkeydown={move} />

<div class={['side', { narrow }]} bind:this={side}>{@render list()}</div>
<div class="chosen">{@render children()}</div>

<style>
  div {
    position: relative;
    display: flex;
    flex-direction: column;
    min-width: 0;
  }
  .side {
    flex: none;
    width: clamp(264px, 32%, 380px);
    border-right: 1px solid var(--line);
  }
  .narrow {
    width: clamp(216px, 26%, 320px);
  }
  .chosen {
    flex: 1;
  }
</style>
