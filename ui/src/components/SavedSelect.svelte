<!-- @component A list whose choice is saved at once. When the save is refused, it goes back to what is saved. -->
<script lang="ts" generics="T">
  import type { HTMLSelectAttributes } from 'svelte/elements';
  import Select from './Select.svelte';
  import { toastFailure } from './toasts.svelte.ts';
  import type { Choice } from './types.ts';

  interface Props extends HTMLSelectAttributes {
    value: T;
    options: Choice<T>[];
    onchoose: (value: T) => Promise<unknown>;
  }

  let { value, onchoose, ...rest }: Props = $props();
  let shown = $derived(value);

  function choose(chosen: T) {
    shown = chosen;
    onchoose(chosen).catch((failure) => {
      shown = value;
      toastFailure(failure);
    });
  }
</script>

<Select {...rest} bind:value={() => shown, choose} />
