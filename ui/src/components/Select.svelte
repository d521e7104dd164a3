<!-- @component Needs an `aria-label`, or a Field around it. -->
<script lang="ts" generics="T">
  import ChevronDown from '@lucide/svelte/icons/chevron-down';
  import type { HTMLSelectAttributes } from 'svelte/elements';
  import type { Choice } from './types.ts';

  interface Props extends HTMLSelectAttributes {
    value: T;
    options: Choice<T>[];
  }

  let { value = $bindable(), options, ...rest }: Props = $props();
</script>

<span class="select">
  <select class="control truncate" bind:value {...rest}>
    {#each options as option (option.value)}
      <option value={option.value}>{option.label}</option>
    {/each}
  </select>
  <ChevronDown size={14} />
</span>

<style>
  .select {
    position: relative;
    display: inline-flex;
    min-width: 0;
  }
  select {
    height: var(--control);
    padding-right: 26px;
    appearance: none;
  }
  .select :global(svg) {
    position: absolute;
    top: 7px;
    right: var(--space-2);
    color: var(--text-muted);
    pointer-events: none;
  }
</style>
