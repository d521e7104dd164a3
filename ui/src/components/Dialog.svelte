<!-- @component A modal dialog, open for as long as it is rendered: put it in an `{#if}`. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { modal } from './modal.ts';

  interface Props {
    title: string;
    width?: number;
    onclose: () => void;
    children: Snippet;
    actions?: Snippet;
  }

  let { title, width = 460, onclose, children, actions }: Props = $props();
  const id = $props.id();
</script>

<dialog {@attach modal} aria-labelledby={id} style:width="{width}px" {onclose}>
  <h2 {id}>{title}</h2>
  <div class="body stack">{@render children()}</div>
  {#if actions}<div class="actions row">{@render actions()}</div>{/if}
</dialog>

<style>
  h2 {
    padding: var(--space-4) var(--space-5) var(--space-2);
    font-size: var(--size-heading);
    overflow-wrap: anywhere;
  }
  .body {
    padding: var(--space-1) var(--space-5) var(--space-5);
    overflow-y: auto;
  }
  .actions {
    justify-content: flex-end;
    padding: var(--space-3) var(--space-5);
    border-top: 1px solid var(--line);
  }
</style>
