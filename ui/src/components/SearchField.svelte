<!-- @component A search box. The / key moves the focus to it. -->
<script lang="ts">
  import Search from '@lucide/svelte/icons/search';
  import { isShortcut } from './keys.ts';

  let { label, value = $bindable() }: { label: string; value: string } = $props();
  let input = $state<HTMLInputElement>();

  function focusOnSlash(event: KeyboardEvent) {
    if (event.key !== '/' || !isShortcut(event)) return;
    event.preventDefault();
    input?.select();
    input?.focus();
  }
</script>

<svelte:window onkeydown={focusOnSlash} />

<div class="search">
  <Search size={14} />
  <input
    class="control"
    type="search"
    aria-label={label}
    placeholder={label}
    spellcheck="false"
    bind:this={input}
    bind:value
  />
</div>

<style>
  .search {
    position: relative;
    flex: 1;
    min-width: 120px;
  }
  .search :global(svg) {
    position: absolute;
    top: 7px;
    left: var(--space-2);
    color: var(--text-muted);
    pointer-events: none;
  }
  input {
    padding-left: 28px;
    appearance: none;
  }
</style>
