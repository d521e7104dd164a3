<!-- @component A list to choose from, under its label. -->
<script lang="ts" generics="T">
  import Field from '../components/Field.svelte';
  import Select from '../components/Select.svelte';
  import type { Choice } from '../components/types.ts';

  let { label, value = $bindable(), options }: { label: string; value: T; options: Choice<T>[] } = $props();
</script>

<Field {label}>
  {#snippet children(control)}<Select bind:value {options} {...control} />{/snippet}
</Field>
