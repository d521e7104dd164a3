<script lang="ts">
  import type { HTMLInputAttributes } from 'svelte/elements';
  import Field from './Field.svelte';

  interface Props extends HTMLInputAttributes {
    label: string;
    value: string;
    hint?: string;
    error?: string;
    optional?: boolean;
  }

  let { label, value = $bindable(), hint, error, optional, ...rest }: Props = $props();
</script>

<Field {label} {hint} {error} {optional}>
  {#snippet children(control)}
    <input class="control" autocomplete="off" spellcheck="false" bind:value {...control} {...rest} />
  {/snippet}
</Field>
