<!-- @component The variables or headers that a hosted server is given. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import X from '@lucide/svelte/icons/x';
  import Button from '../../components/Button.svelte';
  import type { Value } from './draft.svelte.ts';

  let { noun, values = $bindable() }: { noun: string; values: Value[] } = $props();
</script>

<fieldset class="stack values">
  <legend class="visually-hidden">Each {noun}</legend>
  {#each values as value, index (value)}
    {const label = $derived(value.name || `${noun} ${index + 1}`)}
    <div class="row">
      <input
        class="control"
        aria-label="Name of {noun} {index + 1}"
        placeholder="Name"
        spellcheck="false"
        bind:value={value.name}
      />
      <input
        class="control"
        aria-label="Value of {label}"
        placeholder={!value.kept ? 'Value' : value.secret ? 'Unchanged' : 'Type it again'}
        required={!!value.kept && !value.secret}
        type={value.secret ? 'password' : 'text'}
        autocomplete="off"
        bind:value={value.text}
      />
      <label class="row small"><input type="checkbox" bind:checked={value.secret} />Secret</label>
      <Button variant="ghost" icon={X} aria-label="Remove {label}" onclick={() => values.splice(index, 1)} />
    </div>
  {/each}
  <div><Button icon={Plus} onclick={() => values.push({ name: '', text: '', secret: true })}>Add a {noun}</Button></div>
</fieldset>

<style>
  .values {
    gap: var(--space-2);
  }
  .control {
    flex: 1;
    min-width: 0;
  }
</style>
