<!-- @component Counts what a purge would delete, and only then offers to. -->
<script lang="ts">
  import { api } from '../api/endpoints.ts';
  import { Task } from '../api/task.svelte.ts';
  import type { Purged } from '../api/types.ts';
  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import Notice from '../components/Notice.svelte';
  import Text from '../components/Text.svelte';
  import TextField from '../components/TextField.svelte';
  import { toast } from '../components/toasts.svelte.ts';
  import { count } from '../format/words.ts';

  let { onclose }: { onclose: () => void } = $props();
  const form = $props.id();
  const task = new Task();
  let customer = $state('');
  let counted = $state.raw<Purged & { customer: string }>();
  const found = $derived(counted?.customer === customer ? counted : undefined);

  const inWords = ({ calls, exports, captures }: Purged) =>
    `${count(calls, 'call')}, ${count(exports, 'export')} and ${count(captures, 'fetched page')}`;
  const recordsOf = ({ records }: Purged) =>
    Object.entries(records)
      .map(([sort, number]) => count(number ?? 0, sort.replace(/s$/, '')))
      .join(' and ');

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const wish = { customer, dryRun: !found };
    void task.run(async () => {
      counted = { ...(await api.purgeCustomer(wish)), customer: wish.customer };
      if (wish.dryRun) return;
      toast(`Deleted ${inWords(counted)}.`);
      onclose();
    });
  }
</script>

<Dialog title="Forget a customer" {onclose}>
  <form id={form} onsubmit={submit}>
    <TextField label="Their whole name, or an address" required bind:value={customer} />
  </form>
  {#if task.error}
    <Notice tone="danger"><Text text={task.error} /></Notice>
  {:else if found}
    <Notice tone="waiting">
      This deletes {inWords(found)} for good, and their changes can then no longer be undone. It takes their name out of {recordsOf(
        found,
      )}, whose amounts stay.
      {#if found.kept}Still in your Inbox, and kept: {count(found.kept, 'call')}.{/if}
    </Notice>
    {#if found.namesakes.length}
      <p>Kept as other customers. If they are not, forget them too: <Text text={found.namesakes.join('; ')} /></p>
    {/if}
  {/if}
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button type="submit" {form} variant={found ? 'danger' : 'primary'} busy={task.busy}>
      {found ? 'Delete' : 'Look for them'}
    </Button>
  {/snippet}
</Dialog>
