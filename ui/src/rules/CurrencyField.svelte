<!-- @component A rule's currency: chosen among those of the server's records, or typed where they are not known. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import Field from '../components/Field.svelte';
  import Select from '../components/Select.svelte';
  import TextField from '../components/TextField.svelte';

  interface Props {
    value: string;
    /** What the rule takes while none is chosen. */
    settled?: string | null;
    server: string;
    allows: boolean;
  }

  const LABELS: Record<string, string> = { '': 'Choose…', none: 'No currency', any: 'Any currency' };

  let { value = $bindable(), settled, server, allows }: Props = $props();
  const inUse = live(() => api.listCurrencies(server), ['data']);
  const shown = $derived(value || (settled ?? ''));
  const options = $derived(
    [...(inUse.value?.codes ?? []), ...(allows ? [] : ['any']), shown]
      .filter((code, index, all) => all.indexOf(code) === index)
      .map((code) => ({ value: code, label: LABELS[code] ?? code })),
  );
</script>

{#if inUse.value?.isComplete}
  <Field label="Currency">
    {#snippet children(control)}
      <Select {...control} {options} bind:value={() => shown, (code) => (value = code)} />
    {/snippet}
  </Field>
{:else if inUse.value}
  <TextField label="Currency" placeholder="Such as USD" bind:value />
{/if}
