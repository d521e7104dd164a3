<!-- @component The children are `<tr>` rows. A cell of figures takes `class="numeric"`. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Column } from './types.ts';

  let { label, columns, children }: { label: string; columns: Column[]; children: Snippet } = $props();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard must be able to scroll it) -->
<div class="panel" role="group" aria-label={label} tabindex="0">
  <table>
    <thead>
      <tr>
        {#each columns as { label, numeric, unlabelled }, index (index)}
          <th scope="col" class={{ numeric }}><span class={{ 'visually-hidden': unlabelled }}>{label}</span></th>
        {/each}
      </tr>
    </thead>
    <tbody>{@render children()}</tbody>
  </table>
</div>

<style>
  .panel {
    position: relative;
    flex: none;
    border-radius: var(--radius);
    overflow-x: auto;
  }
  table {
    width: 100%;
    border-collapse: collapse;
  }
  th {
    background: var(--sunken);
    color: var(--text-muted);
    font-size: var(--size-small);
    font-weight: 500;
    text-align: left;
    white-space: nowrap;
  }
  th,
  table :global(td) {
    padding: 6px var(--space-3);
  }
  table :global(td) {
    border-top: 1px solid var(--line);
  }
  table :global(.numeric) {
    text-align: right;
    white-space: nowrap;
  }
</style>
