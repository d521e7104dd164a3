<script lang="ts">
  import { stringifyJson } from '../api/json.ts';
  import Field from '../components/Field.svelte';
  import Select from '../components/Select.svelte';
  import { live } from '../api/live.svelte.ts';
  import { labelOf } from '../format/words.ts';
  import type { FormField } from './fields.ts';

  const FORMATS: Partial<Record<FormField['kind'], string>> = {
    list: 'Write one on each line, or a JSON list.',
    json: 'Write it as JSON.',
  };

  let { field, value = $bindable() }: { field: FormField; value: string } = $props();
  const hint = $derived([field.description, FORMATS[field.kind]].filter(Boolean).join(' '));
  const list = $props.id();
  const suggestions = live(async () => (await field.suggest?.(value)) ?? []);
  const choiceOf = (each: unknown) => ({
    value: stringifyJson(each),
    label: typeof each === 'boolean' ? (each ? 'Yes' : 'No') : String(each),
  });
</script>

<Field label={labelOf(field.name)} {hint} optional={!field.required}>
  {#snippet children(control)}
    {#if field.kind === 'choice'}
      <Select {...control} options={[{ value: '', label: 'Not given' }, ...field.choices.map(choiceOf)]} bind:value />
    {:else if field.kind === 'text' || field.kind === 'number'}
      <input
        class="control"
        autocomplete="off"
        spellcheck="false"
        inputmode={field.kind === 'number' ? 'decimal' : undefined}
        list={field.suggest && list}
        bind:value
        {...control}
      />
      <datalist id={list}>
        {#each suggestions.value ?? [] as suggestion (suggestion)}<option value={suggestion}></option>{/each}
      </datalist>
    {:else}
      <textarea class="control" rows="4" spellcheck="false" bind:value {...control}></textarea>
    {/if}
  {/snippet}
</Field>
