<!-- @component A label, a hint and an error around a control, which spreads the attributes that it is given. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    label: string;
    hint?: string;
    error?: string;
    optional?: boolean;
    children: Snippet<[{ id: string; 'aria-describedby': string; 'aria-invalid': boolean }]>;
  }

  let { label, hint, error, optional = false, children }: Props = $props();
  const id = $props.id();
</script>

<div class="field">
  <div class="row">
    <label for={id}>{label}</label>
    {#if optional}<span class="muted small">optional</span>{/if}
  </div>
  {@render children({ id, 'aria-describedby': `${id}-notes`, 'aria-invalid': !!error })}
  <div id="{id}-notes" class="small">
    {#if error}<p class="error" role="alert">{error}</p>{/if}
    {#if hint}<p class="muted">{hint}</p>{/if}
  </div>
</div>

<style>
  .field {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: var(--space-1);
    overflow-wrap: anywhere;
  }
  label {
    font-weight: 500;
  }
  .error {
    color: var(--danger);
  }
</style>
