<!-- @component A checkbox or a radio button, with its name and a line about it. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { HTMLInputAttributes } from 'svelte/elements';
  import Text from './Text.svelte';

  let { description, children, ...rest }: HTMLInputAttributes & { description: string; children: Snippet } = $props();
</script>

<label>
  <input type="checkbox" {...rest} />
  <span class="grow">
    {@render children()}
    <span class="muted small description"><Text text={description} /></span>
  </span>
</label>

<style>
  label {
    display: flex;
    gap: var(--space-2);
    padding: var(--space-1) 0;
  }
  input {
    margin-top: 3px;
  }
  .description {
    display: block;
  }
</style>
