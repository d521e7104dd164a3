<script lang="ts">
  import type { ImportChoice, ImportPicker } from '../api/types.ts';
  import Field from '../components/Field.svelte';
  import Select from '../components/Select.svelte';
  import { revealed } from '../format/hidden.ts';

  interface Props {
    picker: ImportPicker;
    /** Why it is asked. */
    cause?: string;
    answers: Map<string, ImportChoice>;
  }

  let { picker, cause, answers }: Props = $props();
  const current = $derived((answers.get(picker.label) ?? picker.choices[picker.chosen ?? -1])?.value ?? '');
  const options = $derived([
    ...(current ? [] : [{ value: '', label: 'Choose…' }]),
    ...picker.choices.map(({ value, label }) => ({ value, label: revealed(label) })),
  ]);

  function answer(value: string) {
    const choice = picker.choices.find((each) => each.value === value);
    if (choice) answers.set(picker.label, choice);
  }
</script>

<Field label={revealed(picker.label)} hint={cause && revealed(cause)}>
  {#snippet children(control)}<Select {...control} {options} bind:value={() => current, answer} />{/snippet}
</Field>
