<!-- @component Corrects a pending request. The card then shows it planned anew, still waiting. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '../api/endpoints.ts';
  import type { Approval, Editable } from '../api/types.ts';
  import Field from '../components/Field.svelte';
  import FormDialog from '../components/FormDialog.svelte';
  import Quantities from '../components/Quantities.svelte';
  import Text from '../components/Text.svelte';
  import TextField from '../components/TextField.svelte';
  import { chosenLines } from '../format/lines.ts';

  let { request, onchange, onclose }: { request: Approval; onchange: () => Promise<void>; onclose: () => void } =
    $props();
  const startOf = (field: Editable) => Object.fromEntries(field.lines.map(({ id, quantity }) => [id, quantity]));
  const fields = $state(
    untrack(() => request.editable.map((field) => ({ ...field, typed: field.value, chosen: startOf(field) }))),
  );
  type Typed = (typeof fields)[number];

  const isChanged = ({ lines, chosen, typed, value }: Typed) =>
    lines.length ? lines.some(({ id, quantity }) => (chosen[id] ?? 0) !== quantity) : typed !== value;
  const valueOf = ({ lines, chosen, typed }: Typed) =>
    lines.length ? JSON.stringify(chosenLines(lines, chosen)) : typed;
  const isOutdated = (field: Typed) =>
    !isChanged(field) && fields.some((other) => other.replaces === field.name && isChanged(other));

  function hintOf(field: Typed): string | undefined {
    const source = fields.find((other) => other.lines.length && other.replaces === field.name)?.label.toLowerCase();
    return source && `If you change only the ${source}, this is worked out anew.`;
  }

  /** A field that is left out follows from the others, as an amount does from the lines. */
  async function save() {
    const edits = fields.filter(isChanged).map((field) => [field.name, valueOf(field)] as const);
    await api.editApproval(request.id, Object.fromEntries(edits));
    await onchange();
  }
</script>

<FormDialog title="Edit before approving" action="Update the preview" onsubmit={save} {onclose}>
  {#each fields as field (field.name)}
    {#if field.lines.length}
      <div class="stack lines">
        <p>{field.label}</p>
        <Quantities label={field.label} lines={field.lines} bind:chosen={field.chosen} />
      </div>
    {:else if field.isLong}
      <Field label={field.label} hint={field.replaces ? 'If you change this, it goes as plain text only.' : undefined}>
        {#snippet children(control)}
          <textarea class="control" rows="12" {...control} bind:value={field.typed}></textarea>
        {/snippet}
      </Field>
    {:else}
      <div class={{ outdated: isOutdated(field) }}>
        <TextField label={field.label} hint={hintOf(field)} bind:value={field.typed} />
      </div>
    {/if}
  {/each}
  {#if request.caller.kind.type !== 'owner'}
    <p class="muted small"><Text text={request.caller.name} /> will be told what you changed.</p>
  {/if}
</FormDialog>

<style>
  textarea {
    height: auto;
    resize: vertical;
  }
  .lines {
    gap: var(--space-1);
  }
  .lines p {
    font-weight: 500;
  }
  .outdated :global(input) {
    color: var(--text-muted);
    text-decoration: line-through;
  }
</style>
