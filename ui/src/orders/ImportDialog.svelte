<!-- @component Shows what a file would change, asks what it leaves open, and only then imports it. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { SvelteMap } from 'svelte/reactivity';
  import { api } from '../api/endpoints.ts';
  import { live } from '../api/live.svelte.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { ImportChoice, ImportOption, ImportPicker, ImportReport } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import Disclosure from '../components/Disclosure.svelte';
  import Loaded from '../components/Loaded.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import { toast } from '../components/toasts.svelte.ts';
  import { revealed } from '../format/hidden.ts';
  import { count } from '../format/words.ts';
  import ImportQuestion from './ImportQuestion.svelte';
  import ImportReading from './ImportReading.svelte';
  import OrderTable from './OrderTable.svelte';

  let { file, onclose }: { file: File; onclose: () => void } = $props();
  /** Read once, so that what is imported is what was previewed. */
  const content = untrack(() => file.arrayBuffer().then((bytes) => new Blob([bytes])));
  /** By their labels. A question stays on show once it is answered, so that the answer can be changed. */
  const asked = new SvelteMap<string, { picker: ImportPicker; cause: string }>();
  const answers = new SvelteMap<string, ImportChoice>();
  const importing = new Task();

  async function send(endpoint: typeof api.importOrders): Promise<ImportReport> {
    const options = [...answers.values()].map(({ option, value }): [ImportOption, string] => [option, value]);
    const report = await endpoint(options, await content);
    for (const { row, message, picker } of report.problems) {
      if (picker) asked.set(picker.label, { picker, cause: row ? `Row ${row}: ${message}` : message });
    }
    return report;
  }

  const preview = live(() => send(api.previewOrderImport));
  /** A file that changes no order may still hold refunds of orders that come later. */
  const ready = $derived(preview.error || preview.value?.problems.length ? undefined : preview.value);
  const changes = $derived(ready ? ready.added + ready.updated : 0);

  async function confirm() {
    const { imported, added, updated } = await send(api.importOrders);
    if (!imported) return preview.refresh();
    toast(`Imported ${count(added, 'new order')}${updated ? `, and updated ${updated.toLocaleString('en')}` : ''}.`);
    onclose();
  }
</script>

<Dialog title="Import {revealed(file.name)}" width={760} {onclose}>
  {#each asked as [label, { picker, cause }] (label)}
    <ImportQuestion {picker} {cause} {answers} />
  {/each}
  <Loaded query={preview}>
    {#snippet children({ problems, moreProblems, added, updated, unchanged, notes, columns, firstOrders, ...reading })}
      <ImportReading {...reading} {answers} />
      {const faults = $derived(problems.filter(({ picker }) => !picker))}
      {#if faults.length}
        <Notice tone="danger" title="Nothing was imported. Correct the file, then choose it again">
          {#each faults as { row, message }, index (index)}
            <p>{row ? `Row ${row}: ` : ''}<Text text={message} /></p>
          {/each}
          {#if moreProblems}<p>And {count(moreProblems, 'more problem')}.</p>{/if}
        </Notice>
      {:else if !problems.length}
        <p role="status">
          <strong>{count(added, 'new order')}</strong>, {updated.toLocaleString('en')} updated,
          {unchanged.toLocaleString('en')} unchanged. Check that the first ones read right:
        </p>
        <OrderTable label="The first orders" orders={firstOrders} />
        {#each notes as text, index (index)}<p class="muted small"><Text {text} /></p>{/each}
      {/if}
      {const others = $derived(columns.filter(({ label }) => !asked.has(label)))}
      {#if others.length}
        <Disclosure label="Read other columns">
          <div class="columns">
            {#each others as picker (picker.label)}<ImportQuestion {picker} {answers} />{/each}
          </div>
        </Disclosure>
      {/if}
    {/snippet}
  </Loaded>
  {#if importing.error}<Notice tone="danger"><Text text={importing.error} /></Notice>{/if}
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button
      variant="primary"
      data-testid="confirm-import"
      disabled={!ready}
      busy={importing.busy}
      onclick={() => importing.run(confirm)}
    >
      Import{changes ? ` ${count(changes, 'order')}` : ''}
    </Button>
  {/snippet}
</Dialog>

<style>
  .columns {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: var(--space-3);
  }
</style>
