<!-- @component Corrects a pending request. The card then shows it planned anew, still waiting. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import type { Approval } from '../api/types.ts';
  import Field from '../components/Field.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Text from '../components/Text.svelte';
  import TextField from '../components/TextField.svelte';

  let { request, onchange, onclose }: { request: Approval; onchange: () => Promise<void>; onclose: () => void } =
    $props();
  const fields = $state(untrack(() => structuredClone(request.editable)));

  async function save() {
    await api.editApproval(request.id, Object.fromEntries(fields.map(({ name, value }) => [name, value])));
    await onchange();
  }
</script>

<FormDialog title="Edit before approving" action="Update the preview" onsubmit={save} {onclose}>
  {#each fields as field (field.name)}
    {#if field.isLong}
      <Field label={field.label} hint={field.replaces ? 'If you change this, it goes as plain text only.' : undefined}>
        {#snippet children(control)}
          <textarea class="control" rows="12" {...control} bind:value={field.value}></textarea>
        {/snippet}
      </Field>
    {:else}
      <TextField label={field.label} bind:value={field.value} />
    {/if}
  {/each}
  <p class="muted small"><Text text={request.caller.name} /> will be told what you changed.</p>
</FormDialog>

<style>
  textarea {
    height: auto;
    resize: vertical;
  }
</style>
